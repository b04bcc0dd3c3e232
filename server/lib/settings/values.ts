import { z } from 'zod';

/** Schemas for values as people type them. */

export const flag = z.union([z.boolean(), z.stringbool()], { error: 'expected true or false' });

export function wholeNumber(least: number, most: number = Number.MAX_SAFE_INTEGER): z.ZodType<number, number | string> {
  const error = `expected a whole number ${most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`}`;
  const digits = z.string().trim().regex(/^\d+$/, { error }).transform(Number);
  return z.union([z.number(), digits], { error }).pipe(z.int({ error }).min(least, { error }).max(most, { error }));
}

/** Unlike `z.coerce.number`, it does not take an empty value for 0. */
export function amount(least: number, most: number): z.ZodType<number, number | string> {
  const error = `expected a number from ${least} to ${most}`;
  const digits = z
    .string()
    .trim()
    .regex(/^\d*\.?\d+$/, { error })
    .transform(Number);
  return z.union([z.number(), digits], { error }).pipe(z.number().min(least, { error }).max(most, { error }));
}

/** Text that YAML may have read as a number or a flag. Unlike `z.coerce.string`, it refuses a list or an empty value. */
export const plainText = z
  .union([z.string(), z.number(), z.boolean()], { error: 'expected text; write "" for none' })
  .transform(String);

/** It also accepts other letter case and stray spaces. So the input type is any string, with the choices as suggestions. */
export function choice<const Choices extends readonly string[]>(
  choices: Choices,
): z.ZodType<Choices[number], Choices[number] | (string & {})> {
  const error = `expected one of ${choices.join(', ')}`;
  return z.string({ error }).trim().toLowerCase().pipe(z.enum(choices, { error })) as z.ZodType<
    Choices[number],
    string
  >;
}

export const commaList = z.string().transform((text) => text.split(/[\s,]+/).filter(Boolean));

/** People paste the MCP address where its origin is wanted, so `/mcp` and a trailing slash are dropped. */
export const origin = z
  .url({ protocol: /^https?$/, error: 'expected an address such as https://berth.example.com' })
  .transform((text) => new URL(text))
  .refine((url) => /^(\/mcp)?\/*$/i.test(url.pathname) && !url.search && !url.username, {
    error: 'expected an address with no path: Berth needs a hostname of its own',
  })
  .transform((url) => url.origin);

export const secret = z.string().min(32, { error: 'expected 32 characters or more, as `openssl rand -hex 32` gives' });

/** The values that a set of settings has once it is parsed. */
export type SettingsOf<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;
