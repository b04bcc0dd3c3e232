import type { IncomingHttpHeaders } from 'node:http';
import { decodeBasic } from '../../lib/network/basic-auth.ts';
import { PASS_PATTERN } from './passes.ts';

const PASS_HEADER = 'berth-pass';
const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect)$/;
/** `Connection` cannot remove these, because a body that lost its length would be read as a second request. */
const ALWAYS_KEPT = ['host', 'content-length'];

export function listIn(header: string | undefined): string[] {
  return (header ?? '')
    .toLowerCase()
    .split(',')
    .map((each) => each.trim())
    .filter(Boolean);
}

export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const named = listIn(headers.connection).filter((name) => !ALWAYS_KEPT.includes(name));
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name) && !named.includes(name)),
  );
}

/** Takes a pass out of a request's headers, since it means nothing to the host. */
export function takePass(all: IncomingHttpHeaders): { pass?: string; headers: IncomingHttpHeaders } {
  const { [PASS_HEADER]: own = '', authorization, ...others } = all;
  const asLogin = authorization && PASS_PATTERN.exec(decodeBasic(authorization) ?? authorization)?.[0];
  return {
    pass: PASS_PATTERN.exec(String(own))?.[0] ?? (asLogin || undefined),
    headers: authorization === undefined || asLogin ? others : { ...others, authorization },
  };
}
