import type { IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import type { WebSocket } from 'ws';
import { BerthError, type ErrorCode } from '../sandbox-image/protocol/errors.ts';

/** The server's routes that are not plain JSON. It hides how the server is reached. */
export interface Connection {
  /** `url` is a path and query. The response is given whatever its status, unless the caller is not let in at all. */
  request(method: string, url: string, body?: Readable): Promise<IncomingMessage>;
  /** The socket is still connecting, so that listeners added at once miss no message. */
  webSocket(url: string): Promise<WebSocket>;
  /** Says in a person's words why a request got this error or refusal. */
  explain?(failure: Error | IncomingMessage): Promise<Error>;
}

interface ErrorReply {
  code: ErrorCode;
  message?: string;
  explanation?: string;
  error?: { message: string };
}

/** Parses a JSON response, and throws it if it is an error. */
export async function readReply(response: IncomingMessage): Promise<unknown> {
  const reply = await json(response);
  if ((response.statusCode ?? 500) < 400) return reply;
  const { code, message, explanation, error } = reply as ErrorReply;
  throw new BerthError(code ?? 'E_INTERNAL', explanation ?? message ?? error?.message ?? 'The server refused.');
}

/** Settles once a socket of `connection` is open, or has been refused. */
export function untilOpen(connection: Connection, socket: WebSocket): Promise<void> {
  return new Promise((resolve, reject) => {
    const fail = async (failure: Error | IncomingMessage): Promise<void> => {
      if (connection.explain) reject(await connection.explain(failure));
      else if (failure instanceof Error) reject(failure);
      else await readReply(failure).catch(reject);
      socket.on('error', () => {}).terminate();
    };
    socket.once('open', () => resolve(void socket.off('error', fail))).once('error', fail);
    socket.once('unexpected-response', (_request, response) => fail(response));
  });
}

/** An open socket to a route on which the client speaks first. */
export async function opened(connection: Connection, url: string): Promise<WebSocket> {
  const socket = await connection.webSocket(url);
  await untilOpen(connection, socket);
  return socket;
}
