import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { upToMark } from '../../sandbox-image/daemon/transfer/upload.ts';

const MARK = Buffer.from('the-mark');
const contents = fc.array(fc.constantFrom('the-', 'mark', 'x', 'a longer piece of text')).map((all) => all.join(''));
const cuts = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 1 });

function read(text, sizes) {
  const chunks = [];
  for (let rest = Buffer.from(text); rest.length > 0; rest = rest.subarray(chunks.at(-1).length)) {
    chunks.push(rest.subarray(0, sizes[chunks.length % sizes.length]));
  }
  return buffer(upToMark(Readable.from(chunks), MARK));
}

test('an upload is the same however its bytes are cut', async () => {
  const property = fc.asyncProperty(contents, cuts, async (content, sizes) => {
    expect(String(await read(content + MARK, sizes))).toBe(content);
  });
  await fc.assert(property, { seed: 3, numRuns: 500 });
});

test('an upload that lacks any of its end mark is refused', async () => {
  const property = fc.asyncProperty(contents, cuts, fc.nat(MARK.length - 1), async (content, sizes, arrived) => {
    const text = content + MARK.subarray(0, arrived);
    fc.pre(!text.endsWith(String(MARK)));
    await expect(read(text, sizes)).rejects.toMatchObject({ code: 'E_CONFLICT' });
  });
  await fc.assert(property, { seed: 3, numRuns: 500 });
});
