import assert from 'node:assert/strict';
import fc from 'fast-check';
import { encodeFrame, messageFrame } from '../../sandbox-image/protocol/history/frames.ts';
import { OUTPUT_FRAME } from '../../sandbox-image/protocol/remote-frames.ts';
import { outputReader } from '../../server/features/remote/far-end.ts';
import { inPieces, law, type Parser } from './parser.ts';

const output = fc.record({
  kind: fc.constantFrom(OUTPUT_FRAME.stdout, OUTPUT_FRAME.stderr),
  body: fc.uint8Array({ maxLength: 40 }),
});
const session = fc.tuple(fc.array(output), fc.integer({ min: 0, max: 255 }), fc.integer({ min: 1, max: 30 }));

function readInPieces(bytes: Buffer, length: number): unknown[] {
  const read = outputReader();
  return inPieces(bytes, length).flatMap((piece) => read(piece));
}

/** What a daemon sends for `berth exec` and SSH. */
export const channelOutput: Parser = {
  tokens: [
    '\0',
    '\0\0\0',
    '\x01',
    '\x02',
    '\x03',
    '\x03\0\0\0\x1c',
    '\xff',
    '{"exitCode":0,"signal":null}',
    '{',
    'abc',
  ],
  longest: 2 ** 20,
  parse: (input) => readInPieces(Buffer.from(input, 'latin1'), 1000),
  laws: {
    'output and the exit arrive whole, however they are split': law(session, ([frames, exitCode, length]) => {
      const exit = { exitCode, signal: null };
      const sent = [...frames.map(({ kind, body }) => encodeFrame(kind, body)), messageFrame(OUTPUT_FRAME.exit, exit)];
      assert.deepEqual(readInPieces(Buffer.concat(sent), length), [
        ...frames.map(({ kind, body }) => Buffer.of(kind, ...body)),
        { exit },
      ]);
    }),
  },
};
