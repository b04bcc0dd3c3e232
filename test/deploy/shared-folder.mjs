// Loaded into the server, this makes its data folder fail as a folder that Docker Desktop shares from macOS does:
// https://github.com/containers/podman/issues/27630 and https://github.com/nodejs/node/issues/65497
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const { chmodSync, cpSync } = fs;
const isShared = (path) => String(path).startsWith(`${process.env.BERTH_DATA_DIR}/`);
const failure = (code, syscall, path) => Object.assign(new Error(`${code}: ${syscall} '${path}'`), { code, syscall });

fs.chmodSync = (path, mode) => {
  if (isShared(path) && fs.statSync(path).isSocket()) throw failure('EINVAL', 'chmod', path);
  chmodSync(path, mode);
};
fs.cpSync = (source, target, options) => {
  if (isShared(target) && options?.recursive && !options.filter) throw failure('EACCES', 'cp', target);
  cpSync(source, target, options);
};
syncBuiltinESMExports();
