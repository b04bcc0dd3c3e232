import type { Storage } from './storage.ts';

export interface LogLimits {
  headBytes: number;
  tailBytes: number;
}

const LENGTH_BYTES = 8;

export function capacityOf({ headBytes, tailBytes }: LogLimits): number {
  return headBytes + tailBytes + LENGTH_BYTES;
}

/**
 * The first and the latest bytes of a stream, addressed by their position in the whole of it. In storage: the head,
 * then the tail as a ring, then, once the ring has wrapped and the size no longer tells it, the stream's length.
 */
export class Log {
  length: number;
  private readonly keptBytes: number;

  constructor(
    private readonly storage: Storage,
    private readonly limits: LogLimits,
    storedSize = 0,
  ) {
    this.keptBytes = limits.headBytes + limits.tailBytes;
    this.length = storedSize > this.keptBytes ? this.storedLength() : storedSize;
  }

  get size(): number {
    return Math.min(this.length, this.keptBytes);
  }

  /** The positions that have been overwritten, if any. */
  get gap(): { start: number; end: number } | undefined {
    if (this.length <= this.keptBytes) return undefined;
    return { start: this.limits.headBytes, end: this.length - this.limits.tailBytes };
  }

  append(bytes: Buffer): void {
    this.eachPiece(bytes, this.length, (piece, position) => this.storage.write(piece, position));
    this.length += bytes.length;
    if (this.length <= this.keptBytes) return;
    const length = Buffer.allocUnsafe(LENGTH_BYTES);
    length.writeDoubleLE(this.length);
    this.storage.write(length, this.keptBytes);
  }

  /** The range must not touch the gap. */
  slice(start: number, end: number): Buffer {
    const bytes = Buffer.alloc(end - start);
    this.eachPiece(bytes, start, (piece, position) => this.storage.read(piece, position));
    return bytes;
  }

  private eachPiece(bytes: Buffer, start: number, visit: (piece: Buffer, position: number) => void): void {
    const { headBytes, tailBytes } = this.limits;
    for (let done = 0; done < bytes.length; ) {
      const at = start + done;
      const position = at < headBytes ? at : headBytes + ((at - headBytes) % tailBytes);
      const piece = bytes.subarray(done, done + this.keptBytes - position);
      visit(piece, position);
      done += piece.length;
    }
  }

  private storedLength(): number {
    const bytes = Buffer.alloc(LENGTH_BYTES);
    this.storage.read(bytes, this.keptBytes);
    const length = bytes.readDoubleLE();
    return Number.isSafeInteger(length) ? Math.max(length, this.keptBytes) : this.keptBytes;
  }
}
