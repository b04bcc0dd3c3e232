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
export async function* scrubFrames(source: AsyncIterable<Buffer>, forms: Form[]): AsyncGenerator<Buffer> {
  const messages = new Scrubber(forms);
  let input: Buffer = Buffer.alloc(0);
  let frame: Frame | undefined;
  for await (const chunk of source) {
    input = Buffer.concat([input, chunk]);
    while (true) {
      if (!frame) {
        const header = readHeader(input);
        if (!header) break;
        frame = header.frame;
        input = input.subarray(header.size);
      }
      const size = Math.min(frame.left, FRAGMENT_BYTES);
      if (input.length < size) break;
      const payload = input.subarray(0, size);
      input = input.subarray(size);
      const { first, left }: Frame = frame;
      const isFinal = left === size && (first & FINAL) !== 0;
      frame = left === size ? undefined : { first: first & FINAL, left: left - size };
      if (first & CONTROL) yield framed(first, new Scrubber(forms).push(payload, true).subarray(0, LONGEST_CONTROL));
      else yield framed(isFinal ? first : first & ~FINAL, messages.push(payload, isFinal));
    }
  }
}

function readHeader(input: Buffer): { frame: Frame; size: number } | undefined {
  const [first, second] = input;
  if (first === undefined || second === undefined) return undefined;
  if (first & RESERVED_BITS || second & MASKED || (first & CONTROL && second > LONGEST_CONTROL))
    throw new Error('The host sent a WebSocket frame that cannot be read');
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
