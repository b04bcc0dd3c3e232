import fc from 'fast-check';
import { expect, test } from 'vitest';
import { byteForms, MaskFilter } from '../../sandbox-image/daemon/secrets/filter.ts';
import { Masker } from '../../server/kernel/masking/masker.ts';

const SEED = { seed: 1, numRuns: 500 };
// A small alphabet makes secrets overlap themselves and each other.
const words = (minLength: number, maxLength: number) =>
  fc.string({ unit: fc.constantFrom('a', 'b', 'é'), minLength, maxLength });
const scenario = fc.array(words(8, 12), { minLength: 1, maxLength: 3 }).chain((values) =>
  fc.record({
    secrets: fc.constant(values.map((value, index) => ({ name: `S${index}`, value }))),
    text: fc.array(fc.oneof(words(0, 6), fc.constantFrom(...values))).map((parts) => parts.join('')),
    sizes: fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 1 }),
  }),
);

function filtered(filter: MaskFilter, bytes: Buffer, sizes: number[]) {
  const output: Buffer[] = [];
  for (let at = 0; at < bytes.length; ) {
    const size = sizes[output.length % sizes.length]!;
    output.push(filter.push(bytes.subarray(at, at + size)));
    at += size;
  }
  return Buffer.concat([...output, filter.end()]);
}

test('a stream is masked the same wherever its chunks end', () => {
  const property = fc.property(scenario, ({ secrets, text, sizes }) => {
    const forms = byteForms(secrets);
    expect(`${filtered(new MaskFilter(() => forms), Buffer.from(text), sizes)}`).toBe(new Masker(secrets).text(text));
    const echoing = `${filtered(new MaskFilter(() => forms, 3), Buffer.from(text), sizes)}`;
    for (const { value } of secrets) expect(echoing).not.toContain(value);
  });
  fc.assert(property, SEED);
});

test('output without a secret passes byte for byte', () => {
  const forms = byteForms([{ name: 'S', value: 'aaaaaaaaaaaaaaaaaaaaaaab-' }]);
  const bytes = fc.oneof(fc.uint8Array(), words(0, 60)).map((each) => Buffer.from(each));
  const property = fc.property(bytes, fc.integer({ min: 1, max: 9 }), fc.constantFrom(0, 3), (input, size, shown) => {
    expect(filtered(new MaskFilter(() => forms, shown), input, [size])).toEqual(input);
  });
  fc.assert(property, SEED);
});

const VALUE = 'Zq8/x"Lm3+vT9kWp2Rd7';
const masker = new Masker([{ name: 'KEY', value: VALUE }]);

test('the usual encodings are masked', () => {
  const inBase64 = ['', 'a:', 'ab:', 'abc:'].map((user) => btoa(user + VALUE));
  for (const text of [JSON.stringify(VALUE), encodeURIComponent(VALUE), ...inBase64])
    expect(masker.text(text)).toMatch(/^.{0,6}\[masked:KEY\].{0,4}$/);
});

test('a secret that is cut anywhere leaves at most three characters on each side', () => {
  for (let at = 1; at < VALUE.length; at++) {
    const [head, tail] = [VALUE.slice(0, at), VALUE.slice(at)];
    const shown = [
      masker.text(`<${head}…`),
      masker.text(`…${tail}>`),
      masker.json({ text: `<${head}`, truncated: true }).text,
      masker.json({ text: `${tail}>`, startColumn: 9 }).text,
      masker.text(`…${tail.slice(0, -1)}…`),
    ];
    for (const text of shown) expect(text.replace(/\[masked:KEY\]|[<>…]/g, '').length).toBeLessThan(4);
  }
});

test('text that was not cut, and a mask, stay as they are', () => {
  expect(masker.json({ text: 'Zq8/x', truncated: false }).text).toBe('Zq8/x');
  const named = new Masker([{ name: 'PASSWORD_1', value: 'PASSWORD' }]);
  expect(named.text(named.text('PASSWORD'))).toBe('[masked:PASSWORD_1]');
});
