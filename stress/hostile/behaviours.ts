import { randomBytes } from 'node:crypto';
import type { ServerHttp2Stream } from 'node:http2';
import type { Socket } from 'node:net';
import { pipeline, Readable } from 'node:stream';
import { encodeHeader, MAX_REPLY_BYTES, STREAM_HEADER } from '../../sandbox-image/protocol/link.ts';

/** In a workspace's files. Names what its daemon does; without it, the real daemon runs. */
export const BEHAVIOUR_FILE = 'behaviour';

function* forever(piece: Buffer): Generator<Buffer> {
  for (;;) yield piece;
}

function flood(sink: NodeJS.WritableStream, piece: Buffer): void {
  pipeline(Readable.from(forever(piece)), sink, () => {});
}

/** What it does with a connection, in place of speaking HTTP/2. */
export const ON_CONNECTION: Record<string, (socket: Socket) => void> = {
  'endless noise': (socket) => flood(socket, randomBytes(65_536)),
  'dies at once': () => process.exit(1),
  'never says a word': (socket) => socket.resume(),
};

type Answer = (stream: ServerHttp2Stream) => void;

function answering(status: number, send: Answer): Answer {
  return (stream) => {
    stream.respond({ ':status': status, [STREAM_HEADER]: encodeHeader({}) });
    send(stream);
  };
}

/** Built once, and only if it is asked for. */
function sending(status: number, build: () => string): Answer {
  let body: Buffer | undefined;
  return answering(status, (stream) => {
    body ??= Buffer.from(build());
    stream.end(body);
  });
}

const MEGABYTE = Buffer.alloc(2 ** 20, 'x');
const NEARLY_ALL = MAX_REPLY_BYTES - 100;

/** What it does with every call and stream, after a proper handshake. */
export const ON_CALL: Record<string, Answer> = {
  'random bytes': answering(200, (stream) => stream.end(randomBytes(1000))),
  'JSON of another shape': sending(200, () => '{"entries":7}'),
  'an unknown error': sending(400, () => '{"code":"E_MINE","message":"mine"}'),
  'millions of wrong entries': sending(200, () => `{"entries":[${'{},'.repeat(NEARLY_ALL / 3)}{}]}`),
  'brackets millions deep': sending(200, () => '['.repeat(NEARLY_ALL / 2) + ']'.repeat(NEARLY_ALL / 2)),
  'endless replies': answering(200, (stream) => flood(stream, MEGABYTE)),
  'resets every call': (stream) => stream.close(2),
  'never ends a large reply': answering(200, (stream) =>
    Readable.from(Array(31).fill(MEGABYTE)).pipe(stream, { end: false }),
  ),
  'never answers a call': () => {},
};
