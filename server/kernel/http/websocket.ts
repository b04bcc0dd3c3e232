import type { FastifyReply, FastifyRequest } from 'fastify';
import type { WebSocket } from 'ws';
import { HttpError } from '../../lib/http-error.ts';

const LARGEST_MESSAGE = 1024 * 1024;

export function requireWebSocket({ headers }: FastifyRequest): void {
  if (headers.upgrade?.toLowerCase() === 'websocket' && /\bupgrade\b/i.test(headers.connection ?? '')) return;
  throw new HttpError(426, 'E_INVALID_ARGUMENT', 'This route is a WebSocket. Connect to it with one.');
}

/** `serve` is not called if the handshake fails. */
export async function acceptWebSocket(
  { raw }: FastifyRequest,
  reply: FastifyReply,
  serve: (socket: WebSocket) => void,
): Promise<void> {
  const { WebSocketServer } = await import('ws');
  reply.hijack().raw.detachSocket(raw.socket);
  // Whatever watches the response, as the gate does, would otherwise wait for its close for ever.
  raw.socket.once('close', () => reply.raw.emit('close'));
  const server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: LARGEST_MESSAGE });
  server.handleUpgrade(raw, raw.socket, Buffer.alloc(0), serve);
}
