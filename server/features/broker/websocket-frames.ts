import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Form } from '../../../sandbox-image/protocol/masking.ts';
import { Scrubber } from './scrubber.ts';

const FINAL = 0x80;
const RESERVED_BITS = 0x70;
const CONTROL = 0x08;
const MASKED = 0x80;
const LONGEST_CONTROL = 125;
/** A longer frame is passed on in fragments, so that memory does not grow with a message. */
const FRAGMENT_BYTES = 64 * 1024;

interface Frame {
  /** The final bit and the opcode. */
  first: number;
  left: number;
}

/** Scrubs the messages that a WebSocket server sends, also where a value lies across fragments. */
export class FrameScrubber {
  private readonly messages: Scrubber;
  private readonly controls: Scrubber;
  private input: Buffer = Buffer.alloc(0);
  private frame: Frame | undefined;

  constructor(forms: Form[]) {
    [this.messages, this.controls] = [new Scrubber(forms), new Scrubber(forms)];
  }

  *push(chunk: Buffer): Generator<Buffer> {
    this.input = Buffer.concat([this.input, chunk]);
    while (true) {
      if (!this.frame) {
        const header = readHeader(this.input);
        if (!header) return;
        this.frame = header.frame;
        this.input = this.input.subarray(header.size);
      }
      const { first, left }: Frame = this.frame;
      const size = Math.min(left, FRAGMENT_BYTES);
      if (this.input.length < size) return;
      const payload = this.input.subarray(0, size);
      this.input = this.input.subarray(size);
      const isFinal = left === size && (first & FINAL) !== 0;
      this.frame = left === size ? undefined : { first: first & FINAL, left: left - size };
      if (first & CONTROL) yield framed(first, this.controls.push(payload, true).subarray(0, LONGEST_CONTROL));
      else yield framed(isFinal ? first : first & ~FINAL, this.messages.push(payload, isFinal));
    }
  }
}

export async function* scrubFrames(source: AsyncIterable<Buffer>, forms: Form[]): AsyncGenerator<Buffer> {
  const scrubber = new FrameScrubber(forms);
  for await (const chunk of source) yield* scrubber.push(chunk);
}

function readHeader(input: Buffer): { frame: Frame; size: number } | undefined {
  const [first, second] = input;
  if (first === undefined || second === undefined) return undefined;
  if (first & RESERVED_BITS || second & MASKED || (first & CONTROL && second > LONGEST_CONTROL))
    throw new BerthError('E_UPSTREAM', 'The host sent a WebSocket frame that cannot be read.');
  const size = second === 127 ? 10 : second === 126 ? 4 : 2;
  if (input.length < size) return undefined;
  const left = size === 10 ? Number(input.readBigUInt64BE(2)) : size === 4 ? input.readUInt16BE(2) : second;
  return { frame: { first, left }, size };
}

function framed(first: number, payload: Buffer): Buffer {
  const { length } = payload;
  if (length < 126) return Buffer.concat([Buffer.of(first, length), payload]);
  if (length < 2 ** 16) return Buffer.concat([Buffer.of(first, 126, length >> 8, length & 0xff), payload]);
  const header = Buffer.alloc(10);
  header.set([first, 127]);
  header.writeBigUInt64BE(BigInt(length), 2);
  return Buffer.concat([header, payload]);
}
