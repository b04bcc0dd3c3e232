import { type Readable, Writable } from 'node:stream';
import type { WebSocket } from 'ws';
import { BerthError, type ErrorCode } from '../sandbox-image/protocol/errors.ts';
import { OUTPUT_FRAME } from '../sandbox-image/protocol/remote-frames.ts';
import { type Connection, opened } from './connection.ts';

export interface Exit {
  /** Null if a signal ended it. */
  exitCode: number | null;
  signal: string | null;
}

/**
 * A channel is a WebSocket to a command, an SSH server or a port. The client sends its request as JSON text, and after
 * `started` its input as binary messages, then `{"eof":true}`. The server sends these as text, and output as binary
 * messages whose first byte is 1, or 2 for standard error. The client closes it after `exit` or `error`.
 */
export interface ServerMessage {
  started?: { id: string };
  /** A port has ended its output, and may still take input. */
  eof?: true;
  exit?: Exit;
  error?: { code: ErrorCode; message: string };
}

export interface Ends {
  input?: Readable;
  /** They are not ended, since they may be the process's own. */
  stdout: Writable;
  stderr?: Writable;
  onStart?(id: string): void;
  onEof?(): void;
  /** Cuts the channel. */
  signal?: AbortSignal;
}

const MESSAGE_BYTES = 256 * 1024;

/** Carries bytes both ways until the far end is done. The slower side sets the pace. */
export async function runChannel(connection: Connection, url: string, request: object, ends: Ends): Promise<Exit> {
  const socket = await opened(connection, url);
  const { input, stdout, stderr, signal } = ends;
  const sender = senderTo(socket);
  const { promise, resolve, reject } = withResolvers<Exit>();
  const abort = (): void => reject(signal?.reason);
  const resume = (): void => socket.resume();

  function read({ started, eof, exit, error }: ServerMessage): void {
    if (error) reject(new BerthError(error.code, error.message));
    if (exit) resolve(exit);
    if (eof) ends.onEof?.();
    if (!started) return;
    ends.onStart?.(started.id);
    if (input) input.pipe(sender);
    else sender.end();
  }
  socket.on('message', (message: Buffer, isBinary) => {
    if (!isBinary) return read(JSON.parse(String(message)));
    const sink = message[0] === OUTPUT_FRAME.stderr ? stderr : stdout;
    if (sink && !sink.write(message.subarray(1))) socket.pause();
  });
  socket.on('error', () => {}).once('close', () => reject(broken()));
  for (const sink of [stdout, stderr]) sink?.on('drain', resume).on('error', reject);
  input?.on('error', reject);
  signal?.addEventListener('abort', abort);
  try {
    signal?.throwIfAborted();
    socket.send(JSON.stringify(request));
    return await promise;
  } finally {
    socket.removeAllListeners('message').terminate();
    for (const sink of [stdout, stderr]) sink?.off('drain', resume).off('error', reject);
    input?.off('error', reject).unpipe(sender);
    signal?.removeEventListener('abort', abort);
  }
}

/** A failed send is not reported here, because the socket's close follows it. */
function senderTo(socket: WebSocket): Writable {
  function write(chunk: Buffer, done: () => void): void {
    const rest = chunk.subarray(MESSAGE_BYTES);
    socket.send(chunk.subarray(0, MESSAGE_BYTES), () => (rest.length > 0 ? write(rest, done) : done()));
  }
  return new Writable({
    write: (chunk, _encoding, done) => write(chunk, done),
    final: (done) => socket.send(JSON.stringify({ eof: true }), () => done()),
  });
}

function broken(): BerthError {
  return new BerthError(
    'E_WORKSPACE_UNAVAILABLE',
    'The connection to Berth broke, which ends a command. Check what it had done before you run it again.',
  );
}

/** Node 20 has no `Promise.withResolvers`. */
function withResolvers<Value>(): { promise: Promise<Value>; resolve(value: Value): void; reject(why: unknown): void } {
  let settlers: [(value: Value) => void, (why: unknown) => void];
  const promise = new Promise<Value>((...given) => {
    settlers = given;
  });
  return { promise, resolve: (value) => settlers[0](value), reject: (why) => settlers[1](why) };
}
