import { expect, test } from 'vitest';
import { z } from 'zod';
import { inputBreaks, outputBreaks } from './schemas.ts';

const json = (shape: z.ZodRawShape) => z.toJSONSchema(z.object(shape));
const text = z.string();

test.each([
  [{ a: text }, { a: text, b: text.optional() }, []],
  [{ a: text }, { a: text.or(z.number()) }, []],
  [{ a: text }, {}, ['x.a is gone']],
  [{ a: text }, { a: z.number() }, ['x.a is no longer of type string']],
  [{}, { b: text }, ['x.b is now required']],
  [{ a: z.array(z.enum(['p', 'q'])) }, { a: z.array(z.enum(['p'])) }, ['x.a[] no longer takes q']],
  [{ a: text }, { a: text.max(3) }, ['x.a has a tighter maxLength']],
])('the comparison of inputs judges change %#', (before, now, breaks) => {
  expect(inputBreaks(json(before), json(now), 'x')).toEqual(breaks);
});

test('the comparison of outputs finds a field that is gone or no longer certain', () => {
  const breaks = outputBreaks(json({ a: text, b: text }), json({ a: text.optional(), c: text }), 'x');
  expect(breaks).toEqual(['x.a is now optional', 'x.b is gone']);
});
