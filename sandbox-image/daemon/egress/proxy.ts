import { createServer, type IncomingMessage, request, type Server, type ServerResponse } from 'node:http';
import { type Duplex, pipeline } from 'node:stream';
import { splice } from '../../protocol/splice.ts';
import type { Forwards } from './forwards.ts';
import type { Routes } from './routes.ts';
import { TunnelError } from './tunnels.ts';

const LINGER_MS = 2000;
const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|upgrade|expect)$/i;
const FORWARD_PATH = /^\/forwards\/(.+)$/;
const ABSOLUTE_URL = /^https?:\/\/[^/?#]+\/?(.*)$/is;

/** An HTTP proxy that decides nothing: each request becomes a tunnel, which the server grants or refuses. */
export function createProxy(routes: Routes, forwards: Forwards): Server {
  async function tunnel({ url = '' }: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const stream = await routes.open(url, client);
    client.write('HTTP/1.1 200 Connection established\r\n\r\n');
    if (head.length > 0) stream.write(head);
    splice(stream, client);
  }

  async function forward(incoming: IncomingMessage, reply: ServerResponse): Promise<void> {
    const [, authority] = FORWARD_PATH.exec(incoming.url ?? '') ?? [];
    if (authority && incoming.method === 'PUT') return void reply.end(`${await forwards.portFor(authority, reply)}\n`);
    const [, path] = ABSOLUTE_URL.exec(incoming.url ?? '') ?? [];
    const url = URL.parse(incoming.url ?? '');
    if (path === undefined || !url) throw new TunnelError(400, "This port is Berth's proxy. It takes absolute URLs.");
    const isSecure = url.protocol === 'https:';
    const stream = await routes.open(`${url.hostname}:${url.port || (isSecure ? 443 : 80)}`, reply);
    // HTTP/2 takes a thousand quick resets for an attack, so a finished exchange is left to end by itself.
    reply.once('close', () => {
      if (reply.writableFinished) setTimeout(() => stream.destroy(), LINGER_MS).unref();
      else stream.destroy();
      incoming.unpipe().resume();
    });
    const socket = isSecure ? await routes.secure(stream, url) : stream;
    const headers = [
      ...endToEnd(incoming),
      ...(incoming.headers.host ? [] : ['Host', url.host]),
      'Connection',
      'close',
    ];
    const options = { method: incoming.method, path: `/${path}`, headers, createConnection: () => socket };
    const outgoing = request(options as object, (response) => {
      // Node frames the body anew, in the way that this client understands.
      const passed = endToEnd(response, 'transfer-encoding');
      pipeline(response, reply.writeHead(response.statusCode ?? 502, passed), () => {});
    });
    outgoing.on('error', (error) => fail(reply, error));
    incoming.pipe(outgoing);
  }

  return createServer({ requestTimeout: 0, requireHostHeader: false, maxHeaderSize: 128 * 1024 })
    .on('request', (incoming, reply) => forward(incoming, reply).catch((error) => fail(reply, error)))
    .on('connect', (incoming, client, head) => {
      client.on('error', () => {});
      tunnel(incoming, client, head).catch((error) => {
        const { status, phrase, body } = explain(error);
        const headers = `Content-Type: text/plain\r\nContent-Length: ${Buffer.byteLength(body)}\r\nConnection: close`;
        client.resume().end(`HTTP/1.1 ${status} ${phrase}\r\n${headers}\r\n\r\n${body}`);
      });
    });
}

function endToEnd({ rawHeaders, headers }: IncomingMessage, ...others: string[]): string[] {
  const dropped = [...others, ...(headers.connection?.toLowerCase().split(/\s*,\s*/) ?? [])];
  return rawHeaders.filter((_each, index) => {
    const name = (rawHeaders[index - (index % 2)] as string).toLowerCase();
    return !HOP_BY_HOP.test(name) && !dropped.includes(name);
  });
}

function fail(reply: ServerResponse, error: Error): void {
  if (reply.writableEnded) return;
  if (reply.headersSent) return void reply.destroy();
  const { status, phrase, body } = explain(error);
  reply.writeHead(status, phrase, { 'content-type': 'text/plain', 'cache-control': 'no-store' }).end(body);
}

/** The reason is the status phrase too, since that is all that most programs print. */
function explain(error: Error): { status: number; phrase: string; body: string } {
  const { status, message } =
    error instanceof TunnelError ? error : { status: 502, message: `The request failed: ${error.message}` };
  return { status, phrase: message.replace(/[^ -~]/g, '?'), body: `${message}\n` };
}
