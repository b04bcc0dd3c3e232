import { readSync, writeFileSync } from 'node:fs';
import { encodeFrame, FRAME, type Frame, FrameReader } from '../../protocol/history/frames.ts';

const BATCH_BYTES = 256 * 1024;
const ALIVE_EVERY_MS = 5000;

/** Frames on standard input and output. Both block, which is all the flow control that the scanner needs. */
export class Channel {
  private readonly reader = new FrameReader();
  private readonly inbox = Buffer.allocUnsafe(BATCH_BYTES);
  private received: Frame[] = [];
  private outbox: Buffer[] = [];
  private outboxBytes = 0;
  private flushedAt = 0;

  /** Nothing, once the daemon has hung up. */
  receive(): Frame | undefined {
    while (this.received.length === 0) {
      const length = readSync(0, this.inbox);
      if (length === 0) return undefined;
      this.received = this.reader.push(Buffer.from(this.inbox.subarray(0, length))).reverse();
    }
    return this.received.pop();
  }

  send(kind: number, body: Uint8Array): void {
    this.outbox.push(encodeFrame(kind, body));
    this.outboxBytes += body.length;
    if (kind === FRAME.answer || this.outboxBytes >= BATCH_BYTES) this.flush();
  }

  /** The server gives up on a workspace that stays silent. */
  showLife(): void {
    if (performance.now() - this.flushedAt < ALIVE_EVERY_MS) return;
    this.send(FRAME.alive, Buffer.alloc(0));
    this.flush();
  }

  private flush(): void {
    writeFileSync(1, Buffer.concat(this.outbox));
    this.outbox = [];
    this.outboxBytes = 0;
    this.flushedAt = performance.now();
  }
}
