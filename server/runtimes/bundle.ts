import {
  chmodSync,
  constants,
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { DAEMON_EXECUTABLE } from '../../sandbox-image/protocol/layout.ts';
import { UNBUNDLED_PACKAGES } from './bundle-packages.ts';

/** The daemon with all that it needs, in a folder that no upgrade changes under a running one. */
export interface Bundle {
  dir: string;
  version: string;
}

/** Files of a package that nothing loads, and folders that are copied separately. */
const NOT_NEEDED = /\/(node_modules|obj\.target|\.deps|win32-[^/]+)$|\.(d\.ts|map|md)$/;

export const BUNDLES_FOLDER = 'daemon';

export function bundlesFolder(dataDir: string): string {
  return join(dataDir, BUNDLES_FOLDER);
}

/** A container needs its own copy of Node. A local sandbox sees the host's, whose libraries may be found relative to it. */
export function installBundle(dataDir: string, node: 'copy' | 'link'): Bundle {
  const built = dirname(createRequire(import.meta.url).resolve('#dist/daemon/package.json'));
  const { build } = JSON.parse(readFileSync(join(built, 'package.json'), 'utf8'));
  const version = `${build}-${process.version}-${node}`;
  const dir = join(bundlesFolder(dataDir), version);
  if (isUsable(dir, node)) return { dir, version };

  mkdirSync(dirname(dir), { recursive: true });
  const draft = mkdtempSync(`${dir}.draft-`);
  chmodSync(draft, 0o755);
  copyFolder(built, draft);
  copyFileSync(rgPath, join(draft, 'rg'), constants.COPYFILE_FICLONE);
  if (node === 'link') symlinkSync(process.execPath, join(draft, DAEMON_EXECUTABLE));
  else copyFileSync(process.execPath, join(draft, DAEMON_EXECUTABLE), constants.COPYFILE_FICLONE);
  for (const name of UNBUNDLED_PACKAGES) copyPackage(name, built, join(draft, 'node_modules'));
  rmSync(dir, { recursive: true, force: true });
  renameSync(draft, dir);
  return { dir, version };
}

function isUsable(dir: string, node: 'copy' | 'link'): boolean {
  const executable = join(dir, DAEMON_EXECUTABLE);
  return existsSync(executable) && (node === 'copy' || realpathSync(executable) === process.execPath);
}

/** Call only while no sandbox runs: one that does may still load code from an earlier bundle. */
export function removeOtherBundles({ dir, version }: Bundle): void {
  const others = readdirSync(dirname(dir)).filter((name) => name !== version);
  for (const name of others) rmSync(join(dirname(dir), name), { recursive: true, force: true });
}

/** Under Compose the folder itself stays, since it is a mount point in the server's container. */
export function removeBundles(dataDir: string, keepsFolder = false): void {
  const folder = bundlesFolder(dataDir);
  const paths = keepsFolder ? readdirSync(folder).map((name) => join(folder, name)) : [folder];
  for (const path of paths) rmSync(path, { recursive: true, force: true });
}

/** Keep the filter: without one, Node 22.17 and later copy in a way that fails on a folder shared from macOS. */
function copyFolder(source: string, target: string): void {
  cpSync(source, target, {
    recursive: true,
    dereference: true,
    filter: (path) => !NOT_NEEDED.test(path.slice(source.length)),
  });
}

function copyPackage(name: string, neededBy: string, target: string): void {
  const places = createRequire(join(neededBy, 'package.json')).resolve.paths(name) ?? [];
  const found = places.map((place) => join(place, name)).find((folder) => existsSync(folder));
  // Optional packages for other platforms are not installed.
  if (!found || existsSync(join(target, name))) return;
  const source = realpathSync(found);
  copyFolder(source, join(target, name));
  const { dependencies, optionalDependencies } = JSON.parse(readFileSync(join(source, 'package.json'), 'utf8'));
  for (const needed of Object.keys({ ...dependencies, ...optionalDependencies })) copyPackage(needed, source, target);
}
