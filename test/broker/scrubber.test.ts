import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Scrubber, scrubbedForms } from '../../server/features/broker/scrubber.ts';
import { scrubFrames } from '../../server/features/broker/websocket-frames.ts';

const SEED = { seed: 17, numRuns: 300 };
const VALUE = 'real/value-0123456789';

function cut(bytes: Buffer, places: number[]) {
  const ends = [...places.map((place) => place % (bytes.length + 1)), bytes.length].sort((a, b) => a - b);
  return ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
}

test('a value is replaced and all other bytes are kept, wherever the stream is cut', () => {
  const value = fc.constantFrom(VALUE, 'a value, with "spaces" & signs');
  const filler = fc.oneof(
    fc.uint8Array().map((bytes) => Buffer.from(bytes).toString('latin1')),
    fc.constant('real/val'),
  );
  fc.assert(
    fc.property(value, fc.array(filler), fc.array(fc.nat()), (value, fillers, places) => {
      const scrubber = new Scrubber(scrubbedForms([{ value, placeholder: '<held>' }]));
      const pieces = cut(Buffer.from(fillers.join(value), 'latin1'), places).map((piece) => scrubber.push(piece));
      const whole = Buffer.concat([...pieces, scrubber.push(Buffer.alloc(0), true)]);
      expect(whole.toString('latin1')).toBe(fillers.join('<held>'));
    }),
    SEED,
  );
});

test('what is held back is the same for a right guess and a wrong one, and a whole line is never held', () => {
  const passed = (text: string) =>
    new Scrubber(scrubbedForms([{ value: VALUE, placeholder: '<held>' }])).push(Buffer.from(text)).toString();
  expect([passed('guess real/v'), passed('guess real/x')]).toEqual(['guess ', 'guess ']);
  expect(passed('data: real/v\n\n')).toBe('data: real/v\n\n');
});

test('WebSocket messages keep their kind and order around a ping, wherever the stream is cut', async () => {
  const frame = (first: number, text: string) => Buffer.concat([Buffer.of(first, text.length), Buffer.from(text)]);
  const sent = [
    frame(0x01, `a ${VALUE.slice(0, 9)}`),
    frame(0x89, VALUE),
    frame(0x80, `${VALUE.slice(9)} b`),
    frame(0x82, ''),
  ];
  const expected = [frame(0x01, 'a '), frame(0x89, '<held>'), frame(0x80, '<held> b'), frame(0x82, '')];
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat()), async (places) => {
      async function* source() {
        yield* cut(Buffer.concat(sent), places);
      }
      const frames = [];
      for await (const each of scrubFrames(source(), scrubbedForms([{ value: VALUE, placeholder: '<held>' }])))
        frames.push(each);
      expect(frames).toEqual(expected);
    }),
    SEED,
  );
});
