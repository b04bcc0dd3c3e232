import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Scrubber, scrubbedForms } from '../../server/features/broker/scrubber.ts';
import { FrameScrubber } from '../../server/features/broker/websocket-frames.ts';
import { inPieces, law, type Parser, soupOf } from './parser.ts';

const [VALUE, PLACEHOLDER] = ['sk-sk-0123/4567+89abcdef', 'berth_placeholder_x'];
const FORMS = scrubbedForms([{ value: VALUE, placeholder: PLACEHOLDER }]);
const TEXT_TOKENS = [VALUE, VALUE.slice(0, 12), 'sk-', ' ', '\n', '"', 'word'];

const reply = fc.tuple(soupOf(TEXT_TOKENS, 12), fc.integer({ min: 1, max: 60 }));
const scrubbed = (text: string): string => text.replaceAll(VALUE, PLACEHOLDER);

function scrubBody(bytes: Buffer, length: number): Buffer {
  const scrubber = new Scrubber(FORMS);
  const pieces = inPieces(bytes, length).map((piece) => scrubber.push(piece));
  return Buffer.concat([...pieces, scrubber.push(Buffer.alloc(0), true)]);
}

/** The body of a brokered host's reply. */
export const brokeredReplies: Parser = {
  tokens: [...TEXT_TOKENS, encodeURIComponent(VALUE), btoa(VALUE), '\xff'],
  longest: 2 ** 22,
  parse: (input) => scrubBody(Buffer.from(input, 'latin1'), 16_000),
  laws: {
    'the value is replaced and nothing else, however the body is split': law(reply, ([text, length]) =>
      assert.deepEqual(scrubBody(Buffer.from(text), length), Buffer.from(scrubbed(text))),
    ),
  },
};

function scrubFrames(bytes: Buffer, length: number): Buffer[] {
  const scrubber = new FrameScrubber(FORMS);
  return inPieces(bytes, length).flatMap((piece) => [...scrubber.push(piece)]);
}

/** What a brokered host sends on a WebSocket. */
export const webSocketFrames: Parser = {
  tokens: ['\x81', '\x01', '\x80', '\x89', '\x00', '\x03', '\x7e', '\x7f', '\x00\x00\x00\x00\x00\x01', '\xff', VALUE],
  longest: 2 ** 19,
  parse: (input) => scrubFrames(Buffer.from(input, 'latin1'), 16_000),
  laws: {
    'the value is replaced across fragments and pings': law(
      fc.tuple(reply, fc.integer({ min: 1, max: 60 })),
      ([[text, fragmentLength], length]) => {
        const fragments = inPieces(Buffer.from(text), fragmentLength).flatMap((payload, index) => [
          Buffer.of(index === 0 ? 0x02 : 0x00, payload.length, ...payload),
          Buffer.of(0x89, 0),
        ]);
        const frames = scrubFrames(Buffer.concat([...fragments, Buffer.of(0x80, 0)]), length);
        const payloads = frames.map((frame) => frame.subarray(frame[1] === 126 ? 4 : 2));
        assert.deepEqual(Buffer.concat(payloads), Buffer.from(scrubbed(text)));
      },
    ),
  },
};
