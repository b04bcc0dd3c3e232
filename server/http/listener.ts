import { createServer, type IncomingMessage, type RequestListener, type Server, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';

/** Takes whole origins away from the app, so that nothing of Berth's own is served on them. */
export interface Interceptor {
  owns(request: IncomingMessage): boolean;
  request(request: IncomingMessage, response: ServerResponse): void;
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
}

/** Longer than a proxy keeps an idle connection, or a request could meet one that is just being closed. */
const KEEP_ALIVE_MS = 130_000;

/** Upgrades that no interceptor owns are emitted on `upgrades`, for the app's own WebSocket routes. */
export function createListener(app: RequestListener, upgrades: Server, interceptors: Interceptor[]): Server {
  const ownerOf = (request: IncomingMessage): Interceptor | undefined =>
    interceptors.find((each) => each.owns(request));
  // A large upload over a slow line may take any time; headers still have their own limit.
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
    const owner = ownerOf(request);
    if (owner) owner.upgrade(request, socket, head);
    else if (!upgrades.emit('upgrade', request, socket, head)) socket.destroy();
  });
  return server;
}
