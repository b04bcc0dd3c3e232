import { expect, test } from 'vitest';
import { encodeJson } from '../../server/lib/encode-json.ts';
import { atOnce } from '../../server/lib/steps.ts';

test('JSON that is encoded in pieces is the same text, also where a piece would end within a character', () => {
  const long = `"${'😀'.repeat(300_000)}\n\\`;
  const value = { first: long, absent: undefined, list: [1, null, 'short', { second: `x${long}` }] };
  const pieces: Buffer[] = [];
  atOnce(encodeJson(value, (piece) => pieces.push(Buffer.from(piece))));
  expect(pieces.length).toBeGreaterThan(6);
  expect(`${Buffer.concat(pieces)}` === JSON.stringify(value)).toBe(true);
});
