import { once } from 'node:events';
import { type IncomingHttpHeaders, type IncomingMessage, request } from 'node:http';
import { isIP } from 'node:net';
import type { AddressGuard, ConnectOptions } from './address-guard.ts';

export interface FetchOptions extends Pick<ConnectOptions, 'privateHosts' | 'signal'> {
  maxBytes: number;
  /** For the whole exchange. */
  timeoutMs: number;
  headers?: Record<string, string>;
  /** Makes it a POST. */
  body?: string;
}

export interface Fetched {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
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
    const outgoing = request({
      method: body === undefined ? 'GET' : 'POST',
      path: url.pathname + url.search,
      headers: { ...headers, host: url.host },
      signal,
      createConnection: () => tls?.connect({ socket, host, servername: isIP(host) ? undefined : host }) ?? socket,
    });
    outgoing.on('error', () => {}).end(body);
    const [response] = (await once(outgoing, 'response', { signal })) as [IncomingMessage];
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of response) {
      size += chunk.length;
      if (size > maxBytes) throw new Error(`The reply is longer than ${maxBytes} bytes`);
      chunks.push(chunk);
    }
    signal.throwIfAborted();
    return { status: response.statusCode as number, headers: response.headers, body: Buffer.concat(chunks) };
  } finally {
    socket.destroy();
  }
}
