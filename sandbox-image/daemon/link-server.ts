import { createServer, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import { createServer as createSocketServer, type Server } from 'node:net';
import { BerthError } from '../protocol/errors.ts';
import {
  CALL_PREFIX,
  decodeHeader,
  encodeHeader,
  SESSION_OPTIONS,
  SESSION_WINDOW_BYTES,
  STREAM_HEADER,
  STREAM_PREFIX,
} from '../protocol/link.ts';
import { SpentBuffers } from '../protocol/memory/spent-buffers.ts';
import type { Operations, Streams } from '../protocol/operations.ts';
import type { Handlers, OpenedStream, Request, StreamHandlers } from './handlers.ts';
import type { WorkspacePaths } from './paths.ts';
import { readingAhead } from './read-ahead.ts';
import { explainSystemError } from './system-errors.ts';

type AnyHandler<Output> = (input: unknown, request: Request) => Promise<Output>;

/** A large call leaves several times its size behind, as text. */
const spentBodies = new SpentBuffers(24 * 2 ** 20, 'full');
/** A message may quote input of any length. The server keeps less than this. */
const LONGEST_MESSAGE = 64 * 1024;

export function createLinkServer(
  calls: Handlers<Operations>,
  streams: StreamHandlers<Streams>,
  paths: WorkspacePaths,
): Server {
  async function answer(stream: ServerHttp2Stream, headers: IncomingHttpHeaders): Promise<void> {
    const path = headers[':path'] ?? '';
    const cancellation = new AbortController();
    const request: Request = { signal: cancellation.signal };
    stream.once('close', () => stream.aborted && cancellation.abort());
    if (path.startsWith(STREAM_PREFIX)) {
      const open = find<OpenedStream<unknown>>(streams, path.slice(STREAM_PREFIX.length));
      const opened = await open(decodeHeader(headers[STREAM_HEADER]), request);
      if (!stream.closed) stream.respond({ ':status': 200, [STREAM_HEADER]: encodeHeader(opened.output) });
      await opened.serve(stream);
    } else {
      const handle = find(calls, path.slice(CALL_PREFIX.length));
      reply(stream, 200, await handle(JSON.parse(await readBody(stream)), request));
    }
  }

  const server = createServer(SESSION_OPTIONS);
  server.on('session', (session) => session.setLocalWindowSize(SESSION_WINDOW_BYTES));
  server.on('stream', (stream: ServerHttp2Stream, headers) => {
    // A reset is the server's way to cancel; handlers learn of it through their signal.
    stream.on('error', () => {});
    answer(stream, headers).catch((error: NodeJS.ErrnoException) => {
      if (stream.headersSent) return void stream.destroy(error);
      const { code, message } = explainSystemError(error, error.path ? paths.display(error.path) : 'The target');
      reply(stream, 400, { code, message: message.slice(0, LONGEST_MESSAGE) });
    });
  });
  return createSocketServer((socket) => server.emit('connection', readingAhead(socket)));
}

function find<Output>(handlers: object, name: string): AnyHandler<Output> {
  if (Object.hasOwn(handlers, name)) return (handlers as Record<string, unknown>)[name] as AnyHandler<Output>;
  throw new BerthError(
    'E_UNSUPPORTED',
    `This workspace still runs an older daemon, which lacks ${name}. It is upgraded at its next start; the operator can restart it now.`,
  );
}

/** Not `stream/consumers`: its iterator destroys the stream, whose other half still has to carry the reply. */
function readBody(stream: ServerHttp2Stream): Promise<string> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    stream.on('data', (chunk: Buffer) => chunks.push(chunk));
    stream.on('end', () => {
      const body = Buffer.concat(chunks.splice(0));
      spentBodies.add(body);
      resolve(body.toString());
    });
  });
}

function reply(stream: ServerHttp2Stream, status: number, body: unknown): void {
  if (stream.closed || stream.destroyed) return;
  const json = JSON.stringify(body);
  stream.respond({ ':status': status });
  stream.end(json);
}
