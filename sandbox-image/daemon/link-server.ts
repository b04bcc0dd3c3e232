import { createServer, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import { createServer as createSocketServer, type Server } from 'node:net';
import { BerthError } from '../protocol/errors.ts';
import {
  CALL_PREFIX,
  decodeHeader,
  encodeHeader,
  encodeLine,
  endsLine,
  KEPT_STREAM_PATH,
  SESSION_OPTIONS,
  SESSION_WINDOW_BYTES,
  STREAM_HEADER,
  STREAM_PREFIX,
  splitLine,
} from '../protocol/link.ts';
import type { Operations, Streams } from '../protocol/operations.ts';
import type { Handlers, OpenedStream, Request, StreamHandlers } from './handlers.ts';
import type { WorkspacePaths } from './paths.ts';
import { readingAhead } from './read-ahead.ts';
import { explainSystemError } from './system-errors.ts';

type AnyHandler<Output> = (input: unknown, request: Request) => Promise<Output>;

export function createLinkServer(
  calls: Handlers<Operations>,
  streams: StreamHandlers<Streams>,
  paths: WorkspacePaths,
): Server {
  async function answer(stream: ServerHttp2Stream, headers: IncomingHttpHeaders): Promise<void> {
    const path = headers[':path'] ?? '';
    if (path === KEPT_STREAM_PATH) return answerEachLine(stream);
    const request = new LinkRequest();
    stream.once('close', () => stream.aborted && request.abort());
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

  function answerEachLine(stream: ServerHttp2Stream): void {
    const chunks: Buffer[] = [];
    let running: LinkRequest | undefined;
    stream.respond({ ':status': 200 });
    stream.once('close', () => running?.abort());
    stream.on('data', async (chunk: Buffer) => {
      chunks.push(chunk);
      if (!endsLine(chunk)) return;
      running = new LinkRequest();
      const line = await replyTo(Buffer.concat(chunks.splice(0)).toString(), running);
      running = undefined;
      if (stream.writable) stream.write(line);
    });
  }

  async function replyTo(line: string, request: Request): Promise<string> {
    try {
      const { head: name, json } = splitLine(line);
      return encodeLine(200, await find(calls, name)(JSON.parse(json), request));
    } catch (error) {
      return encodeLine(400, explain(error as NodeJS.ErrnoException));
    }
  }

  function explain(error: NodeJS.ErrnoException): { code: string; message: string } {
    const { code, message } = explainSystemError(error, error.path ? paths.display(error.path) : 'The target');
    return { code, message };
  }

  const server = createServer(SESSION_OPTIONS);
  server.on('session', (session) => session.setLocalWindowSize(SESSION_WINDOW_BYTES));
  server.on('stream', (stream: ServerHttp2Stream, headers) => {
    // A reset is the server's way to cancel; handlers learn of it through their signal.
    stream.on('error', () => {});
    answer(stream, headers).catch((error: NodeJS.ErrnoException) => {
      if (stream.headersSent) return void stream.destroy(error);
      reply(stream, 400, explain(error));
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

/** Most calls never look at their signal, so it is made on first use. */
class LinkRequest implements Request {
  private controller: AbortController | undefined;

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    return this.controller.signal;
  }

  abort(): void {
    this.controller ??= new AbortController();
    this.controller.abort();
  }
}

/** Not `stream/consumers`: its iterator destroys the stream, whose other half still has to carry the reply. */
function readBody(stream: ServerHttp2Stream): Promise<string> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    stream.on('data', (chunk: Buffer) => chunks.push(chunk));
    stream.on('end', () => resolve(Buffer.concat(chunks).toString()));
  });
}

function reply(stream: ServerHttp2Stream, status: number, body: unknown): void {
  if (stream.closed || stream.destroyed) return;
  const json = JSON.stringify(body);
  stream.respond({ ':status': status });
  stream.end(json);
}
