import { z } from 'zod';
import { SHORTEST_SECRET } from '../../../sandbox-image/protocol/masking.ts';
import { isLoopback } from '../../lib/network/hostnames.ts';
import { canonicalHost, formatDestination, parseDestination } from '../../lib/network/hosts.ts';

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

/** Where a brokered secret's value may go. */
export interface Brokering {
  /** Each a name or an address, with or without a port. */
  hosts: string[];
  header: string;
  allowHttp: boolean;
}

export function originsOf({ hosts, allowHttp }: Brokering): string[] {
  const schemes = allowHttp ? ['https', 'http'] : ['https'];
  return hosts.flatMap((host) => schemes.map((scheme) => new URL(`${scheme}://${host}`).origin));
}

/** Also takes a pasted address, but none with a path, which would seem to narrow it. */
export const brokeredHost = z.string().transform((typed, context) => {
  const text = typed.trim().replace(/^https?:\/\/([^/]*)\/?$/i, '$1');
  const destination = parseDestination(text);
  const host = destination?.host ?? canonicalHost(text);
  if (!host) context.addIssue('expected one host such as api.example.com or api.example.com:8443, with no * or path');
  else if (isLoopback(host) || host.endsWith('.localhost') || host === '0.0.0.0')
    context.addIssue("that is the workspace's own loopback. Give a service on the server's machine another name");
  else return destination ? formatDestination(destination) : host.replace(/.*:.*/, '[$&]');
  return z.NEVER;
});

/** These steer a request, or are commonly stored and shown. */
const UNFIT_HEADERS =
  /^(host|connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|range|user-agent|referer|origin|berth-pass|(content|proxy|accept)(-.*)?)$/i;

export const brokeredHeader = z
  .string()
  .trim()
  .regex(/^[A-Za-z][\w-]{0,99}$/, { error: "expected a header's name such as X-Api-Key, with no colon or value" })
  .refine((name) => !UNFIT_HEADERS.test(name), { error: 'this header cannot carry a credential' });
