import { execFile } from 'node:child_process';
import { lstatSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { errnoOf } from '../../protocol/errors.ts';

/** Children walk large trees several times faster than Node does, and without using the daemon's memory. */
function run(program: string, args: string[]): Promise<{ stdout: string; failure?: Error }> {
  return new Promise((resolve) => {
    execFile(program, args, { env: { PATH: '/usr/bin:/bin', LC_ALL: 'C' } }, (error, stdout, stderr) => {
      if (!error) return resolve({ stdout });
      const isFull = /No space left|quota exceeded/.test(stderr);
      const code = isFull ? 'ENOSPC' : /Permission denied|not permitted/.test(stderr) ? 'EACCES' : undefined;
      resolve({
        stdout,
        failure: Object.assign(new Error(`${program} failed: ${stderr.split(': ').at(-1)}`), { code }),
      });
    });
  });
}

export async function sizeOfTree(path: string): Promise<number> {
  const stats = lstatSync(path);
  if (!stats.isDirectory()) return stats.size;
  // What cannot be read is left out of the sum here, and fails the copy later.
  return 1024 * (Number.parseInt((await run('du', ['-sk', '--', path])).stdout, 10) || 0);
}

/** Copies a file, symlink or folder as it is. A failed copy leaves nothing at `to`, which must be unused. */
export async function copyTree(from: string, to: string): Promise<void> {
  const { failure } = await run('cp', ['-RPT', '--preserve=mode,timestamps,links', '--', from, to]);
  if (!failure) return;
  await removeTree(to);
  throw failure;
}

export async function removeTree(path: string): Promise<void> {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return rm(path, { force: true });
  const remove = (): ReturnType<typeof run> => run('rm', ['-rf', '--one-file-system', '--', path]);
  let { failure } = await remove();
  if (errnoOf(failure) === 'EACCES') {
    // Go's module cache, for one, is made of read-only folders.
    await run('find', [path, '-xdev', '-type', 'd', '-exec', 'chmod', 'u+rwx', '{}', ';']);
    ({ failure } = await remove());
  }
  if (failure) throw failure;
}
