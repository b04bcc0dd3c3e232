import { chmodSync, closeSync, constants, openSync, readSync, type Stats, writeSync } from 'node:fs';
import { CHUNK_BYTES } from '../../protocol/history/tree.ts';

export const PERMISSION_BITS = 0o7777;

const BLOCK_BYTES = 4096;
const EMPTY_BLOCK = Buffer.alloc(BLOCK_BYTES);

/** Where a restore builds a file before it takes its place. */
export const RESTORE_DRAFT = '.berth-restore-draft';

/** A path of one character for each byte, relative to the workspace, as `fs` takes it. */
export function onDisk(path: string): string | Buffer {
  return /[\x80-\xff]/.test(path) ? Buffer.from(path, 'latin1') : path || '.';
}

/** Runs `work` with permissions that the owner has denied itself, as after `chmod 000`. */
export function withAccess<Result>(path: string, stats: Stats, bits: number, work: () => Result): Result {
  if ((stats.mode & bits) === bits || stats.uid !== process.geteuid?.()) return work();
  chmodSync(onDisk(path), (stats.mode & PERMISSION_BITS) | bits);
  try {
    return work();
  } finally {
    chmodSync(onDisk(path), stats.mode & PERMISSION_BITS);
  }
}

/** Reads no further than the size in `stats`, so that a file that keeps growing ends. Each chunk reuses `buffer`. */
export function* chunksOf(path: string, stats: Stats, buffer: Buffer): Generator<Buffer> {
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  const file = withAccess(path, stats, 0o400, () => openSync(onDisk(path), flags));
  try {
    for (let left = stats.size; left > 0; left -= CHUNK_BYTES) {
      const length = readSync(file, buffer, 0, Math.min(left, CHUNK_BYTES), null);
      if (length === 0) return;
      yield buffer.subarray(0, length);
    }
  } finally {
    closeSync(file);
  }
}

/** Writes all but the blocks of zeros, which stay holes. The caller sets the file's length. */
export function writeSparsely(file: number, bytes: Buffer, position: number): void {
  let written = 0;
  const writeUpTo = (end: number): void => {
    while (written < end) written += writeSync(file, bytes, written, end - written, position + written);
  };
  for (let start = 0; start < bytes.length; start += BLOCK_BYTES) {
    const length = Math.min(BLOCK_BYTES, bytes.length - start);
    if (bytes[start] !== 0 || bytes.compare(EMPTY_BLOCK, 0, length, start, start + length) !== 0) continue;
    writeUpTo(start);
    written = start + length;
  }
  writeUpTo(bytes.length);
}
