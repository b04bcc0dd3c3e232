import { z } from 'zod';

/** The range is a refinement, so that it adds nothing to `tools/list`. */
export function within(least: number, most: number): z.ZodNumber {
  return z.int().refine((value) => value >= least && value <= most, { error: `expected ${least} to ${most}` });
}

export const port = within(1, 65_535);

/** Escapes only what cannot stand in a request line, so that what was typed encoded arrives as typed. */
export const urlPath = z
  .string()
  .max(8000)
  .trim()
  .refine((path) => !/^https?:\/\//i.test(path), { error: 'expected a path such as /api/items, not a whole URL' })
  .transform((path) =>
    Buffer.from(path)
      .toString()
      .replace(/^\/?/, '/')
      .replace(/[^!-~]+/g, encodeURIComponent),
  )
  .optional();
