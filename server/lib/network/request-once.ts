import { once } from 'node:events';
import { type IncomingHttpHeaders, type IncomingMessage, type OutgoingHttpHeaders, request } from 'node:http';
import type { Duplex } from 'node:stream';

interface Request {
  method?: string;
  headers?: OutgoingHttpHeaders;
  body?: string | Buffer;
  maxBytes: number;
  signal: AbortSignal;
}

export interface Fetched {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** Sends one request on a connection that the caller made and will close, and reads the whole reply. */
export async function requestOnce(socket: Duplex, url: URL, details: Request): Promise<Fetched> {
  const { method, headers, body, maxBytes, signal } = details;
  const outgoing = request({
    method,
    path: url.pathname + url.search,
    headers: { ...headers, host: url.host, ...(body && { 'content-length': Buffer.byteLength(body) }) },
    signal,
    createConnection: () => socket,
  });
  outgoing.on('error', () => {}).end(body);
  const [response] = (await once(outgoing, 'response', { signal })) as [IncomingMessage];
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > maxBytes) throw new Error(`the reply is longer than ${maxBytes} bytes`);
    chunks.push(chunk);
  }
  signal.throwIfAborted();
  return { status: response.statusCode as number, headers: response.headers, body: Buffer.concat(chunks) };
}
