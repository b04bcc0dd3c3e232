import { createHash } from 'node:crypto';
import { closeSync, constants, fstatSync, openSync, read, readSync, type Stats } from 'node:fs';
import { promisify } from 'node:util';
import { BerthError } from '../../protocol/errors.ts';
import { explainSystemError } from '../system-errors.ts';

/** The most that is held in memory to be edited, hashed or counted. */
export const MAX_LOADED_BYTES = 32 * 1024 * 1024;
/** Up to here a read is quicker than the trip to the thread pool. */
const SYNCHRONOUS_BYTES = 256 * 1024;

const readAsync = promisify(read);

export interface LoadedFile {
  bytes: Buffer;
  stats: Stats;
}

export class RegularFile {
  constructor(
    private readonly fd: number,
    readonly stats: Stats,
    /** The path as the agent knows it. */
    readonly name: string,
  ) {}

  /** Fewer than `length` bytes only at the end of the file. */
  async read(position: number, length: number): Promise<Buffer> {
    const buffer = Buffer.allocUnsafe(length);
    let filled = 0;
    while (filled < length) {
      const range = [filled, length - filled, position + filled] as const;
      const count =
        length <= SYNCHRONOUS_BYTES
          ? readSync(this.fd, buffer, ...range)
          : (await readAsync(this.fd, buffer, ...range)).bytesRead;
      if (count === 0) break;
      filled += count;
    }
    return buffer.subarray(0, filled);
  }

  async readAll(): Promise<Buffer> {
    if (this.stats.size > MAX_LOADED_BYTES) {
      throw new BerthError(
        'E_TOO_LARGE',
        `${this.name} has ${this.stats.size} bytes, and this works on files of up to ${MAX_LOADED_BYTES / 2 ** 20} MB. Use a command for it.`,
      );
    }
    // Files under /proc have content but no size.
    return this.read(0, this.stats.size || SYNCHRONOUS_BYTES);
  }
}

/** Opens without blocking and checks what was opened, so that a pipe or a device never hangs a call. */
export async function withRegularFile<Result>(
  path: string,
  name: string,
  use: (file: RegularFile) => Promise<Result>,
): Promise<Result> {
  let fd: number | undefined;
  try {
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
    const stats = fstatSync(fd);
    requireRegular(stats, name);
    return await use(new RegularFile(fd, stats, name));
  } catch (error) {
    throw explainSystemError(error, name);
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

export function loadFile(path: string, name: string): Promise<LoadedFile> {
  return withRegularFile(path, name, async (file) => ({ bytes: await file.readAll(), stats: file.stats }));
}

export function requireRegular(stats: Stats, name: string): void {
  if (!stats.isFile()) throw explainSystemError({ code: stats.isDirectory() ? 'EISDIR' : 'ENXIO' }, name);
}

export function sha256Of(...parts: Buffer[]): string {
  const hash = createHash('sha256');
  for (const part of parts) hash.update(part);
  return hash.digest('hex');
}

export function requireSha256(expected: string | undefined, bytes: Buffer | undefined, name: string): void {
  if (expected === undefined) return;
  const actual = bytes && sha256Of(bytes);
  if (actual === expected.trim().toLowerCase()) return;
  const found = actual
    ? `has changed: its sha256 is now ${actual}. Read it again`
    : 'does not exist. Leave if_sha256 out to create it';
  throw new BerthError('E_PRECONDITION_FAILED', `${name} ${found}. Nothing was written.`);
}
