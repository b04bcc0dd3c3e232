import { z } from 'zod';
import { SHORTEST_SECRET } from '../../../sandbox-image/protocol/masking.ts';

const LONGEST_SECRET = 32 * 1024;
const RESERVED = /^(PATH|HOME|SHELL|USER|LOGNAME|PWD|TERM|(HTTPS?|NO)_PROXY)$/i;

export const secretName = z
  .string()
  .trim()
  .regex(/^[A-Za-z_]\w{0,99}$/, { error: "expected a variable's name such as GITHUB_TOKEN, with no = or value" })
  .refine((name) => !RESERVED.test(name), { error: 'every workspace needs this variable for itself' });

/** Undoes what an editor adds to a value. A key of several lines keeps a final newline, which OpenSSH needs. */
function normaliseValue(typed: string): string {
  const text = typed.replaceAll('\r\n', '\n').trim();
  return text.includes('\n') ? `${text}\n` : text;
}

export const secretValue = z
  .string()
  .max(LONGEST_SECRET, { error: `a secret holds at most ${LONGEST_SECRET} characters` })
  .transform(normaliseValue)
  .refine((text) => !/[\0\uFFFD\p{Surrogate}]/u.test(text), {
    error: 'expected UTF-8 text. Save it as UTF-8, or store binary data as base64',
  })
  .refine((text) => text.trim().length >= SHORTEST_SECRET, {
    error: `a secret needs ${SHORTEST_SECRET} characters or more to be masked. A shorter value can go in a workspace's env`,
  });
