import { execFile, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { PROJECT } from '../support/paths.ts';

/** The first commit of each format version. */
export const RELEASES = ['35ab2f5'];
export const INSTALL_TIMEOUT_MS = 30 * 60_000;

export const isInHistory = (commit: string) =>
  spawnSync('git', ['cat-file', '-e', commit], { cwd: PROJECT }).status === 0;

/** Installs a release from the project's own history, once, and gives its folder. */
export async function installRelease(commit: string) {
  const folder = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'berth/releases', commit);
  const marker = join(folder, '.installed');
  if (existsSync(marker)) return folder;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const script = 'git archive "$0" | tar -x -C "$1" && cd "$1" && JOBS=max npm ci --include=dev --no-audit --no-fund';
  await promisify(execFile)('sh', ['-c', script, commit, folder], { cwd: PROJECT, maxBuffer: 2 ** 26 });
  writeFileSync(marker, '');
  return folder;
}

export const mainOf = (folder: string) => join(folder, 'dist/server/main.js');
