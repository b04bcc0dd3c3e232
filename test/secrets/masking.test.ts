import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MaskFilter } from '../../sandbox-image/daemon/secrets/filter.ts';
import { KnownSecrets } from '../../sandbox-image/daemon/secrets/known-secrets.ts';
import { formsOf, type Secret } from '../../sandbox-image/protocol/masking.ts';
import { Masker } from '../../server/kernel/masking/masker.ts';

const SEED = { seed: 1, numRuns: 500 };
// A small alphabet makes secrets overlap themselves and each other.
const words = (minLength: number, maxLength: number) =>
  fc.string({ unit: fc.constantFrom('a', 'b', 'é'), minLength, maxLength });
const sizes = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 1 });
const scenario = (...extras: string[]) =>
  fc.array(words(8, 14), { minLength: 1, maxLength: 5 }).chain((values) => {
    const value = fc.constantFrom(...values);
    const piece = fc.tuple(value, fc.nat(6), fc.nat(14)).map(([text, start, end]) => text.slice(start, end));
    const parts = fc.array(fc.oneof(words(0, 6), value, piece, fc.constantFrom('0123456789', ...extras)), {
      size: 'medium',
    });
    return fc.record({
      secrets: fc.constant(values.map((value, index) => ({ name: `S${index}`, value }))),
      text: parts.map((each) => each.join('')),
      sizes,
    });
  });

function filtered(secrets: Secret[], bytes: Buffer, sizes: number[], isTerminal = false) {
  const known = new KnownSecrets(secrets);
  const filter = new MaskFilter(() => known, isTerminal);
  const output: Buffer[] = [];
  for (let at = 0; at < bytes.length; ) {
    const size = sizes[output.length % sizes.length]!;
    output.push(filter.push(bytes.subarray(at, at + size)));
    at += size;
  }
  return Buffer.concat([...output, filter.end()]);
}

/** The rules of masking, by trying everything. A piece at a cut may be of several secrets, so it gets no name. */
function naively(secrets: Secret[], text: string) {
  const forms = formsOf(secrets);
  const some = (test: (form: string) => boolean) => forms.some((form) => test(form.text));
  const spans: { start: number; end: number; mask: string }[] = [];
  for (let start = 0; start < text.length; start++) {
    for (const { text: form, mask } of forms)
      if (text.startsWith(form, start)) spans.push({ start, end: start + form.length, mask });
    let isKnown = text[start - 1] === '…';
    for (let end = start + 4; end <= text.length && some((form) => form.length >= end - start); end++) {
      const [gram, isCut] = [text.slice(end - 4, end), text[end] === '…'];
      isKnown &&= some((form) => form.includes(gram));
      const isRest = isKnown && (isCut || some((form) => form.endsWith(gram)));
      if (isRest || (isCut && some((form) => form.startsWith(text.slice(start, end)))))
        spans.push({ start, end, mask: '[masked:]' });
    }
  }
  let [masked, done] = ['', 0];
  for (const { start, end, mask } of spans.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (start >= done) masked += text.slice(done, start) + mask;
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}

test('a text and a stream are masked as a naive search masks them, wherever the chunks end', () => {
  const property = fc.property(scenario(), ({ secrets, text, sizes }) => {
    const expected = naively(secrets, text);
    expect(new Masker(secrets).text(text)).toBe(expected);
    expect(`${filtered(secrets, Buffer.from(text), sizes)}`).toBe(expected);
    const echoing = `${filtered(secrets, Buffer.from(text), sizes, true)}`;
    for (const { value } of secrets) expect(echoing).not.toContain(value);
  });
  fc.assert(property, SEED);
});

test('pieces at cuts are masked as a naive search masks them', () => {
  const unnamed = (text: string) => text.replace(/S\d/g, '');
  const property = fc.property(scenario('…', '…', '…'), ({ secrets, text }) => {
    expect(unnamed(new Masker(secrets).text(text))).toBe(unnamed(naively(secrets, text)));
  });
  fc.assert(property, SEED);
});

test('output without a secret passes byte for byte', () => {
  const secrets = [{ name: 'S', value: 'abababababababababababa-' }];
  const bytes = fc.oneof(fc.uint8Array(), words(0, 60)).map((each) => Buffer.from(each));
  const property = fc.property(bytes, sizes, fc.boolean(), (input, sizes, isTerminal) => {
    expect(filtered(secrets, input, sizes, isTerminal)).toEqual(input);
  });
  fc.assert(property, SEED);
});

test.each(['abcd…', 'Downloading…\n', 'a'])(
  'a megabyte of %j is masked with all the secrets that can be stored',
  (unit) => {
    const secrets = Array.from({ length: 200 }, (_, index) => ({
      name: `S${index}`,
      value: `-${'a'.repeat(2600)}${index}-`,
    }));
    const text = `-${unit.repeat(2 ** 20 / unit.length)}`;
    expect(new Masker(secrets).text(`${text} ${secrets[7]!.value}`) === `${text} [masked:S7]`).toBe(true);
    expect(filtered(secrets, Buffer.from(text), [4096]).equals(Buffer.from(text))).toBe(true);
  },
);

test('a large value is masked in turns, with the same result', async () => {
  const masker = new Masker([{ name: 'KEY', value: 'abcdefghij' }]);
  const value = { text: 'x abcd… abcdefghij '.repeat(100_000) };
  let hasServedAnother = false;
  setImmediate(() => {
    hasServedAnother = true;
  });
  const { text } = await masker.jsonInTurns(value);
  expect(hasServedAnother).toBe(true);
  expect(text === 'x [masked:KEY]… [masked:KEY] '.repeat(100_000)).toBe(true);
});

test('a secret that is stored while its start is held back is masked, as is one that was taken away', () => {
  let known = new KnownSecrets([{ name: 'OLD', value: 'the-first-value' }]);
  const filter = new MaskFilter(() => known);
  expect(`${filter.push(Buffer.from('<the-'))}`).toBe('<');
  known = new KnownSecrets([{ name: 'NEW', value: 'the-second-value' }]);
  expect(`${filter.push(Buffer.from('second-value the-first-value>'))}`).toBe('[masked:NEW] [masked:OLD]>');
});

test('a secret that a program breaks over rows is overwritten in place, however it breaks them', () => {
  const value = fc.stringMatching(/^[A-Z]{24,200}$/).filter((text) => text.replace(/(.)\1+/g, '$1').length >= 8);
  const breaks = fc.constantFrom('\r\n', ' \b', '\x1b[m\r\n\x1b[32m', '\x1b[12;1f    ', '\x1b]0;t\x07\x1b(0');
  const property = fc.property(value, breaks, fc.integer({ min: 4, max: 23 }), sizes, (value, gap, width, sizes) => {
    const drawn = `key=${value.match(new RegExp(`.{1,${width}}`, 'g'))!.join(gap)};`;
    const shown = (sizes: number[]) =>
      `${filtered([{ name: 's', value }], Buffer.from(drawn), sizes, true)}`.replaceAll('[masked:s]', '*'.repeat(10));
    expect(shown([drawn.length])).toBe(drawn.replace(/[A-Z]/g, '*'));
    // Only the first three characters may have been echoed, repeats aside.
    expect(
      shown(sizes)
        .replace(/[^A-Z]/g, '')
        .replace(/(.)\1+/g, '$1').length,
    ).toBeLessThan(4);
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
