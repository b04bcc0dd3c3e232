import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { constants, createGunzip, createGzip } from 'node:zlib';
import { OperatorError } from '../../../lib/operator-error.ts';
import type { Sandboxes } from '../data-folder.ts';

/** With GNU tar, a file that is mostly holes costs only what it holds. */
const SPARSE = process.platform === 'linux' ? ['--sparse'] : [];
const CHANGED = /: (file changed as we read it|File removed before we read it|File shrank.*|.*No such file.*)$/;
const UNREADABLE = /: Permission denied$/;
const HARMLESS = /: (socket ignored|Exiting with failure status.*|Error exit delayed.*)$/;

export interface Packed {
  changed: boolean;
  unreadable: string[];
}

export async function pack(
  sandboxes: Sandboxes,
  folder: string,
  archive: string,
  signal: AbortSignal,
): Promise<Packed> {
  const gzip = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: 256 * 1024 });
  const command = ['tar', '-c', ...SPARSE, '-f', '-', '-C', 'folder', '.'];
  const [, { exitCode, stderr }] = await Promise.all([
    pipeline(gzip, createWriteStream(archive, { mode: 0o600, flush: true })),
    sandboxes.runJob({ folders: { folder }, writable: false, command, stdout: gzip, signal }).finally(() => gzip.end()),
  ]);
  // The last line may have been cut short.
  const lines = stderr.split('\n').slice(0, -1);
  const complaints = lines.filter((line) => !HARMLESS.test(line));
  const isExplained = complaints.length > 0 && complaints.every((line) => CHANGED.test(line) || UNREADABLE.test(line));
  const hasFinished = exitCode === 0 || (exitCode <= 2 && isExplained && gzip.bytesWritten > 0);
  if (!hasFinished) throw new OperatorError(`tar failed on ${folder} (${exitCode}): ${stderr.slice(-500).trim()}`);
  return {
    changed: complaints.some((line) => CHANGED.test(line)),
    unreadable: complaints.filter((line) => UNREADABLE.test(line)).map((line) => line.split(': ')[1] ?? line),
  };
}

export async function unpack(sandboxes: Sandboxes, archive: string, folder: string): Promise<void> {
  const stdin = createGunzip();
  const reading = pipeline(createReadStream(archive), stdin).catch(() => {});
  const command = ['tar', '-x', '-p', '--no-same-owner', '-f', '-', '-C', 'folder'];
  const { exitCode, stderr } = await sandboxes.runJob({ folders: { folder }, writable: true, command, stdin });
  stdin.destroy();
  await reading;
  if (exitCode !== 0) throw new OperatorError(`${archive} could not be unpacked: ${stderr.slice(0, 500).trim()}`);
}
