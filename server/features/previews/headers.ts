import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { appCookies, confineSetCookies } from './cookies.ts';
import type { Preview } from './records.ts';

const HOP_BY_HOP = /^(connection|keep-alive|upgrade|te|trailer|expect|proxy-.*)$/;
/** Headers that proxies add, about the public address or as their own credential. */
const PROXY_HEADERS = /^(forwarded|x-forwarded-.*|x-real-ip|cf-.*|cdn-loop|cookie)$/;
/**
 * Headers that an app may not send, because they would let it be cached at the edge, or affect the site that it shares
 * with Berth.
 */
const FORBIDDEN_APP_HEADERS =
  /^(transfer-encoding|(.+-)?cdn-cache-control|surrogate-control|x-accel-.*|clear-site-data|alt-svc|set-cookie)$/;
const SHARED_CACHING = /^(public|private|s-maxage)\b/i;

export interface Arrival {
  address: string;
  edgeSecretHeader: string;
}

function without(headers: IncomingHttpHeaders, unwanted: RegExp): OutgoingHttpHeaders {
  const kept = Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name) && !unwanted.test(name));
  // `Content-Length` goes last, because Node garbles or refuses a non-ASCII file name that comes after it.
  kept.sort(([a], [b]) => Number(a === 'content-length') - Number(b === 'content-length'));
  return Object.fromEntries(kept);
}

/**
 * Makes a request look as if a browser sent it to `localhost:<port>`, which dev servers accept with no configuration.
 */
export function headersForApp(
  { headers: given }: IncomingMessage,
  { origin, port }: Preview,
  { address, edgeSecretHeader }: Arrival,
): OutgoingHttpHeaders {
  const host = `localhost:${port}`;
  const headers = without(given, PROXY_HEADERS);
  delete headers[edgeSecretHeader];
  const cookie = appCookies(given.cookie).join('; ');
  return Object.assign(
    headers,
    { host, 'x-forwarded-host': host, 'x-forwarded-proto': 'http', 'x-forwarded-for': address },
    cookie && { cookie },
    given.origin === origin && { origin: `http://${host}` },
    given.referer?.startsWith(`${origin}/`) && { referer: `http://${host}${given.referer.slice(origin.length)}` },
  );
}

export function headersForVisitor({ headers: given }: IncomingMessage, preview: Preview): OutgoingHttpHeaders {
  const caching = (given['cache-control'] ?? 'no-cache').match(/(?:[^,"]|"[^"]*")+/g) ?? [];
  const kept = caching.map((directive) => directive.trim()).filter((directive) => !SHARED_CACHING.test(directive));
  return Object.assign(
    without(given, FORBIDDEN_APP_HEADERS),
    {
      'cache-control': ['private', ...kept].join(', '),
      'cdn-cache-control': 'no-store',
      'set-cookie': confineSetCookies(given['set-cookie'] ?? []),
      // Previews are same-site, so the browser has to be told to keep them apart.
      'content-security-policy': [given['content-security-policy'] ?? [], "frame-ancestors 'self'"].flat(),
      'cross-origin-resource-policy': 'same-origin',
      'origin-agent-cluster': '?1',
      'x-robots-tag': 'noindex',
    },
    given.location && { location: publicLocation(given.location, preview) },
  );
}

function publicLocation(location: string, { origin, port }: Preview): string {
  const [own, named = '80'] =
    /^(?:https?:)?\/\/(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])(?::(\d+))?(?=[/?#]|$)/i.exec(location) ?? [];
  return own && Number(named) === port ? origin + location.slice(own.length) : location;
}

/**
 * Detects requests from other origins, because a browser sends the cookie from any page of the same site, such as
 * another preview. Only navigation is let through.
 */
export function isFromOtherOrigin({ headers, method }: IncomingMessage, origin: string): boolean {
  const site = headers['sec-fetch-site'];
  if (site === 'same-origin') return false;
  if (headers.origin !== undefined && headers.origin !== origin) return true;
  return site !== undefined && site !== 'none' && !(method === 'GET' && headers['sec-fetch-dest'] === 'document');
}
