// Runs the daemon's file operations in a process that a test can kill or starve of disk space.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { fileHandlers } from '../../sandbox-image/daemon/files/handlers.ts';
import { FileWriter } from '../../sandbox-image/daemon/files/writing/writer.ts';
import { WorkspacePaths } from '../../sandbox-image/daemon/paths.ts';

const { files, stateDir, setUp = {}, links = {}, calls = [], dieAt } = JSON.parse(fs.readFileSync(0, 'utf8'));
for (const [name, content] of Object.entries<string>(setUp)) fs.writeFileSync(join(files, name), content);
for (const [name, target] of Object.entries<string>(links)) fs.linkSync(join(files, target), join(files, name));

let steps = 0;
for (const name of ['renameSync', 'linkSync', 'writeSync', 'ftruncateSync']) {
  const real = fs[name];
  fs[name] = (...args) => {
    if (++steps !== dieAt) return real(...args);
    if (name === 'writeSync') real(args[0], args[1], args[2], 1, args[4]);
    process.kill(process.pid, 'SIGKILL');
  };
}
syncBuiltinESMExports();

const paths = new WorkspacePaths(files);
const handlers = fileHandlers({ paths, stateDir, writer: new FileWriter(paths, stateDir) } as any);
const codes: string[] = [];
for (const [name, input] of calls)
  codes.push(
    await handlers[name](input, {}).then(
      () => 'ok',
      (error) => error.code,
    ),
  );
const contents = fs.readdirSync(files).map((name) => [name, fs.readFileSync(join(files, name), 'utf8')]);
console.log(JSON.stringify({ codes, contents: Object.fromEntries(contents) }));
