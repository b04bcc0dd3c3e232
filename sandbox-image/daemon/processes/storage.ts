import { closeSync, constants, openSync, readSync, rmSync, statSync, writeSync } from 'node:fs';

/** Bytes by position. What was never written reads as zeros. */
export interface Storage {
  write(bytes: Buffer, position: number): void;
  read(into: Buffer, position: number): void;
}

export class MemoryStorage implements Storage {
  private bytes = Buffer.alloc(0);

  constructor(private readonly capacity: number) {}

  write(bytes: Buffer, position: number): void {
    const end = position + bytes.length;
    if (end > this.bytes.length) this.bytes = Buffer.concat([this.bytes], Math.min(this.capacity, end * 2));
    bytes.copy(this.bytes, position);
  }

  read(into: Buffer, position: number): void {
    if (position < this.bytes.length) this.bytes.copy(into, 0, position);
  }
}

/**
 * A file that is made by its first write. Writes are synchronous: they land in the page cache, which is quicker than a
 * trip to the thread pool, and they survive the daemon. On a full disk it moves to memory, since that is just when an
 * agent needs to see what its commands say.
 */
export class FileStorage implements Storage {
  private descriptor: number | undefined;
  private overflow: MemoryStorage | undefined;

  constructor(
    private readonly path: string,
    private readonly capacity: number,
  ) {}

  size(): number {
    return statSync(this.path, { throwIfNoEntry: false })?.size ?? 0;
  }

  write(bytes: Buffer, position: number): void {
    if (!this.overflow) {
      if (this.writeToFile(bytes, position)) return;
      const written = Buffer.alloc(Math.min(this.size(), this.capacity));
      this.read(written, 0);
      this.overflow = new MemoryStorage(this.capacity);
      this.overflow.write(written, 0);
    }
    this.overflow.write(bytes, position);
  }

  read(into: Buffer, position: number): void {
    if (this.overflow) this.overflow.read(into, position);
    else if (this.descriptor !== undefined) readSync(this.descriptor, into, 0, into.length, position);
    else if (this.size() > 0) {
      const descriptor = openSync(this.path, 'r');
      try {
        readSync(descriptor, into, 0, into.length, position);
      } finally {
        closeSync(descriptor);
      }
    }
  }

  /** After the last write. */
  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  remove(): void {
    this.close();
    rmSync(this.path, { force: true });
  }

  private writeToFile(bytes: Buffer, position: number): boolean {
    try {
      this.descriptor ??= openSync(this.path, constants.O_RDWR | constants.O_CREAT, 0o600);
      return writeSync(this.descriptor, bytes, 0, bytes.length, position) === bytes.length;
    } catch {
      return false;
    }
  }
}
