import assert from 'node:assert/strict';
import fc from 'fast-check';
import { encodeFrame, type Frame, FrameReader } from '../../sandbox-image/protocol/history/frames.ts';
import { holdsTooManyValues, MAX_JSON_VALUES } from '../../sandbox-image/protocol/json.ts';
import { parsePage } from '../../server/features/history/store/page.ts';
import { FrameReader as EngineFrameReader } from '../../server/runtimes/docker/frames.ts';
import { law, type Parser } from './parser.ts';

const BYTES = ['\0', '\0\0\0', '\x01', '\x02', '\x05', '\xff', 'abc'];
const pieceLengths = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 });
const body = fc.uint8Array({ maxLength: 40 }).map((bytes) => Buffer.from(bytes));
const framesAndPieces = fc.tuple(fc.array(fc.record({ kind: fc.constantFrom(1, 2), body })), pieceLengths);

function* split(bytes: Buffer, lengths: number[]): Generator<Buffer> {
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const end = at + (lengths[turn % lengths.length] as number);
    yield bytes.subarray(at, end);
    at = end;
  }
}

function readHistory(bytes: Buffer, lengths: number[]): Frame[] {
  const reader = new FrameReader();
  return [...split(bytes, lengths)].flatMap((piece) => reader.push(piece));
}

function readEngine(bytes: Buffer, lengths: number[]): { stdout: Buffer; stderr: string } {
  const reader = new EngineFrameReader();
  const output: Buffer[] = [];
  for (const piece of split(bytes, lengths)) {
    reader.write(piece);
    for (let chunk = reader.read(); chunk; chunk = reader.read()) output.push(chunk);
  }
  return { stdout: Buffer.concat(output), stderr: reader.stderr };
}

export const historyFrames: Parser = {
  tokens: BYTES,
  longest: 2 ** 20,
  parse: (input) => readHistory(Buffer.from(input, 'latin1'), [3, 1000]),
  laws: {
    'frames split anywhere arrive whole': law(framesAndPieces, ([frames, lengths]) => {
      const bytes = Buffer.concat(frames.map((frame) => encodeFrame(frame.kind, frame.body)));
      assert.equal(JSON.stringify(readHistory(bytes, lengths)), JSON.stringify(frames));
    }),
  },
};

export const engineFrames: Parser = {
  tokens: BYTES,
  longest: 2 ** 20,
  parse: (input) => readEngine(Buffer.from(input, 'latin1'), [3, 1000]),
  laws: {
    'each stream arrives whole, however it is split': law(framesAndPieces, ([frames, lengths]) => {
      const framed = frames.flatMap((frame) => [
        Buffer.of(frame.kind, 0, 0, 0, 0, 0, 0, frame.body.length),
        frame.body,
      ]);
      const of = (kind: number): Buffer =>
        Buffer.concat(frames.flatMap((each) => (each.kind === kind ? each.body : [])));
      assert.deepEqual(readEngine(Buffer.concat(framed), lengths), { stdout: of(1), stderr: of(2).toString() });
    }),
  },
};

export const frameContents: Parser = {
  tokens: [
    '[',
    ']',
    '{',
    '}',
    ',',
    '"',
    '\\',
    '\\"',
    'null',
    '"name":"a"',
    '"type":"file"',
    '"mode":420',
    '"parts":[]',
  ],
  longest: 2 ** 20,
  parse: (input) => holdsTooManyValues(input) || parsePage(Buffer.from(input)),
  laws: {
    'no text hides values from the count, or adds to it': law(
      fc.string({ unit: fc.constantFrom('\\', '"', ',', '[', 'a') }),
      (text) => {
        const quoted = JSON.stringify(text);
        assert.equal(holdsTooManyValues(quoted + ','.repeat(MAX_JSON_VALUES)), false);
        assert.equal(holdsTooManyValues(quoted + ','.repeat(MAX_JSON_VALUES + 1)), true);
      },
    ),
  },
};
