import type { IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import type { WebSocket } from 'ws';
import { BerthError, type ErrorCode } from '../../../sandbox-image/protocol/errors.ts';

/** The server's routes that are not plain JSON. It hides how the server is reached. */
export interface Connection {
  /** `url` is a path and query. The response is given whatever its status. */
  request(method: string, url: string, body?: Readable): Promise<IncomingMessage>;
  /** The socket is still connecting, so that listeners added at once miss no message. */
  webSocket(url: string): Promise<WebSocket>;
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
