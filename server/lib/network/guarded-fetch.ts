import { isIP } from 'node:net';
import type { AddressGuard, ConnectOptions } from './address-guard.ts';
import { type Fetched, requestOnce } from './request-once.ts';

export interface FetchOptions extends Pick<ConnectOptions, 'privateHosts' | 'signal'> {
  maxBytes: number;
  /** For the whole exchange. */
  timeoutMs: number;
  headers?: Record<string, string>;
  /** Makes it a POST. */
  body?: string;
}

/** One request to an address that a stranger chose. A redirect is returned, not followed. */
export async function guardedFetch(guard: AddressGuard, url: URL, options: FetchOptions): Promise<Fetched> {
  const { maxBytes, timeoutMs, headers, body, privateHosts } = options;
  const isSecure = url.protocol === 'https:';
  if (!isSecure && url.protocol !== 'http:') throw new Error('Only http and https addresses can be fetched');
  const ending = new AbortController();
  setTimeout(() => ending.abort(new Error('It did not answer in time')), timeoutMs).unref();
  const signal = AbortSignal.any([ending.signal, ...(options.signal ? [options.signal] : [])]);
  const host = url.hostname.replace(/[[\]]/g, '');
  const port = Number(url.port || (isSecure ? 443 : 80));
  const tls = isSecure ? await import('node:tls') : undefined;
  const socket = await guard.connect({ host, port }, { privateHosts, signal });
  try {
    const connection = tls?.connect({ socket, host, servername: isIP(host) ? undefined : host }) ?? socket;
    const method = body === undefined ? 'GET' : 'POST';
    return await requestOnce(connection, url, { method, headers, body, maxBytes, signal });
  } finally {
    socket.destroy();
  }
}
