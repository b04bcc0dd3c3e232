import { createServer, type IncomingMessage, type RequestListener, type Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';

/** Handles whole origins in place of the app, so that nothing of Berth's own is served on them. */
export interface Interceptor {
  owns(request: IncomingMessage): boolean;
  request(request: IncomingMessage, response: ServerResponse): void;
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
}

/** Longer than a proxy keeps an idle connection, so that no request is sent on one that is just being closed. */
const KEEP_ALIVE_MS = 130_000;

export function createListener(app: RequestListener, interceptors: Interceptor[]): Server {
  const ownerOf = (request: IncomingMessage): Interceptor | undefined =>
    interceptors.find((each) => each.owns(request));
  // A request has no time limit, because a large upload can be slow. Headers still have their own limit.
  const server = createServer(
    { keepAliveTimeout: KEEP_ALIVE_MS, requestTimeout: 0, headersTimeout: 60_000 },
    (request, response) => {
      const owner = ownerOf(request);
      if (owner) owner.request(request, response);
      else app(request, response);
    },
  );
  server.on('upgrade', (request, socket, head) => {
    socket.on('error', () => socket.destroy());
    // An upgrade is refused while an earlier request on its connection is unanswered.
    if ((socket as { _httpMessage?: unknown })._httpMessage) return void socket.destroy();
    // An upgrade to HTTP/2 is served as an ordinary request, because Java's client offers one with every plain request.
    if (request.headers.upgrade === 'h2c') return decline(server, request, socket, head);
    const owner = ownerOf(request);
    if (owner) owner.upgrade(request, socket, head);
    else app(request, responseOn(socket as Socket, request, head));
  });
  return server;
}

/** Lets an upgrade go through the app's routes, so that it meets the same gate as any request. */
function responseOn(socket: Socket, request: IncomingMessage, head: Buffer): ServerResponse {
  socket.unshift(head);
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  response.assignSocket(socket);
  return response.once('finish', () => socket.destroySoon());
}

/**
 * Serves an upgrade as an ordinary request. Node has already detached the connection, so it is handed back with the
 * request rewritten.
 */
function decline(
  server: Server,
  { method, url, headersDistinct }: IncomingMessage,
  socket: Duplex,
  head: Buffer,
): void {
  const { upgrade: _offer, ...headers } = headersDistinct;
  const lines = Object.entries(headers).flatMap(([name, values = []]) =>
    values.map((value) => `${name}: ${value}\r\n`),
  );
  socket.unshift(Buffer.concat([Buffer.from(`${method} ${url} HTTP/1.1\r\n${lines.join('')}\r\n`, 'latin1'), head]));
  server.emit('connection', socket);
}
