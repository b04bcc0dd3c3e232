import {
  type ClientHttp2Session,
  type ClientHttp2Stream,
  connect,
  constants,
  type IncomingHttpHeaders,
  type OutgoingHttpHeaders,
} from 'node:http2';
import type { Duplex } from 'node:stream';
import { z } from 'zod';
import { BerthError, ERROR_CODES } from '../../../sandbox-image/protocol/errors.ts';
import { MAX_WAIT_MS } from '../../../sandbox-image/protocol/limits.ts';
import {
  CALL_PREFIX,
  decodeHeader,
  encodeHeader,
  SESSION_OPTIONS,
  SESSION_WINDOW_BYTES,
  STREAM_HEADER,
  STREAM_PREFIX,
} from '../../../sandbox-image/protocol/link.ts';
import type { InputOf, Operation, OutputOf } from '../../../sandbox-image/protocol/operation.ts';
import { type Operations, operations, type Streams, streams } from '../../../sandbox-image/protocol/operations.ts';
import { unbatched } from '../../../sandbox-image/protocol/unbatched.ts';
import { encodeJson } from '../../lib/encode-json.ts';
import { inTurns } from '../../lib/steps.ts';
import { Masker } from '../masking/masker.ts';
import { nonsense, ReplyBodies } from './reply-bodies.ts';

export interface CallOptions {
  signal?: AbortSignal;
  /** How long the workspace may take to answer. The default leaves room for the longest wait that a tool asks for. */
  timeoutMs?: number;
}

export interface OpenStream<Output> {
  output: Output;
  /** The caller ends or destroys it. Nothing bounds its bytes but the caller. */
  stream: Duplex;
}

/** What can be asked of a workspace's daemon. */
export interface Daemon {
  call<Name extends keyof Operations>(
    name: Name,
    input: InputOf<Operations[Name]>,
    options?: CallOptions,
  ): Promise<OutputOf<Operations[Name]>>;
  open<Name extends keyof Streams>(
    name: Name,
    input: InputOf<Streams[Name]>,
    options?: CallOptions,
  ): Promise<OpenStream<OutputOf<Streams[Name]>>>;
}

const DEFAULT_TIMEOUT_MS = MAX_WAIT_MS + 15_000;
const PING_TIMEOUT_MS = 10_000;
const MAX_MESSAGE_LENGTH = 8000;
const errorReply = z.object({ code: z.enum(ERROR_CODES), message: z.string() });

/** One HTTP/2 session to one daemon. Whatever comes back is bounded in size and time, and parsed. */
export class Link implements Daemon {
  private readonly session: ClientHttp2Session;
  private readonly bodies = new ReplyBodies();
  readonly closed: Promise<void>;
  /** Every reply and error message passes through it, so that no feature is handed a secret. Streams do not. */
  masker: () => Masker = () => new Masker([]);

  constructor(private readonly transport: Duplex) {
    this.session = connect('http://workspace', { ...SESSION_OPTIONS, createConnection: () => transport });
    // Each open call reports the loss to its own caller.
    this.session.on('error', () => this.close());
    this.session.on('goaway', () => this.close());
    transport.on('error', () => this.close());
    transport.on('end', () => this.close());
    this.session.once('connect', () => this.isOpen && this.session.setLocalWindowSize(SESSION_WINDOW_BYTES));
    this.closed = new Promise((resolve) => transport.once('close', resolve));
  }

  get isOpen(): boolean {
    return !this.session.closed && !this.session.destroyed;
  }

  close(): void {
    this.session.destroy();
    this.transport.destroy();
  }

  async call<Name extends keyof Operations>(
    name: Name,
    input: InputOf<Operations[Name]>,
    options: CallOptions = {},
  ): Promise<OutputOf<Operations[Name]>> {
    const body: Buffer[] = [];
    await inTurns(encodeJson(input, (piece) => body.push(Buffer.from(piece))));
    this.requireUsable(options);
    const stream = this.request({ ':path': CALL_PREFIX + name });
    stream.end(Buffer.concat(body));
    const { status, json } = await this.watch<{ status?: number; json: string }>(stream, options, (succeed, fail) => {
      stream.once('response', (headers) => {
        this.bodies.read(stream, (json) => succeed({ status: headers[':status'], json }), fail);
      });
    });
    if (status !== 200) throw failureIn(json, this.masker());
    const reply = parse(name, operations[name].output, () => JSON.parse(json));
    return this.masker().jsonInTurns(reply as OutputOf<Operations[Name]>);
  }

  async open<Name extends keyof Streams>(
    name: Name,
    input: InputOf<Streams[Name]>,
    options: CallOptions = {},
  ): Promise<OpenStream<OutputOf<Streams[Name]>>> {
    this.requireUsable(options);
    const stream = this.request({ ':path': STREAM_PREFIX + name, [STREAM_HEADER]: encodeHeader(input) });
    const { output: schema, isOneWay }: Operation = streams[name];
    if (isOneWay) stream.end();
    const headers = await this.watch<IncomingHttpHeaders>(stream, options, (succeed, fail) => {
      stream.once('response', (headers) => {
        if (headers[':status'] === 200) succeed(headers);
        else this.bodies.read(stream, (body) => fail(failureIn(body, this.masker())), fail);
      });
    });
    try {
      return {
        output: parse(name, schema, () => decodeHeader(headers[STREAM_HEADER])) as OutputOf<Streams[Name]>,
        stream: unbatched(stream),
      };
    } catch (error) {
      stream.destroy();
      throw error;
    }
  }

  private requireUsable({ signal }: CallOptions): void {
    if (signal?.aborted) throw cancelled();
    if (!this.isOpen) throw lost();
  }

  private request(headers: OutgoingHttpHeaders): ClientHttp2Stream {
    return this.session.request({ ':method': 'POST', ...headers }).on('error', () => {});
  }

  /** Waits for `listen` to find a reply, until the call is cancelled, times out or loses its stream. A failure resets it. */
  private watch<Reply>(
    stream: ClientHttp2Stream,
    { signal, timeoutMs = DEFAULT_TIMEOUT_MS }: CallOptions,
    listen: (succeed: (reply: Reply) => void, fail: (error: unknown) => void) => void,
  ): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const finish = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', onAbort);
        stream.off('close', onClose);
      };
      const succeed = (reply: Reply): void => {
        finish();
        if (this.isOpen) resolve(reply);
        else reject(lost());
      };
      const fail = (error: unknown): void => {
        finish();
        reject(this.isOpen ? error : lost());
        stream.close(constants.NGHTTP2_CANCEL);
        stream.destroy();
      };
      const onAbort = (): void => fail(cancelled());
      const onClose = (): void => fail(lost());
      const timer = setTimeout(() => {
        fail(silent(timeoutMs));
        this.closeIfDeaf();
      }, timeoutMs);
      signal?.addEventListener('abort', onAbort);
      stream.on('close', onClose);
      listen(succeed, fail);
    });
  }

  /** One slow call is that call's trouble. A daemon that does not even answer a ping needs a new link. */
  private closeIfDeaf(): void {
    if (!this.isOpen) return;
    const timer = setTimeout(() => this.close(), PING_TIMEOUT_MS).unref();
    this.session.ping(() => clearTimeout(timer));
  }
}

/** For what a link can do without, until its older daemon is upgraded. */
export function unlessUnsupported<Reply>(reply: Promise<Reply>): Promise<Reply | undefined> {
  return reply.catch((error) => {
    if (error instanceof BerthError && error.code === 'E_UNSUPPORTED') return undefined;
    throw error;
  });
}

function parse<Schema extends z.ZodType>(name: string, schema: Schema, read: () => unknown): z.output<Schema> {
  try {
    return schema.parse(read());
  } catch (cause) {
    throw nonsense(`something that is no reply to ${name}`, cause);
  }
}

function failureIn(body: string, masker: Masker): unknown {
  try {
    const { code, message } = parse('this call', errorReply, () => JSON.parse(body));
    const cuts = { end: message.length > MAX_MESSAGE_LENGTH };
    return new BerthError(code, masker.text(message.slice(0, MAX_MESSAGE_LENGTH), cuts).slice(0, MAX_MESSAGE_LENGTH));
  } catch (error) {
    return error;
  }
}

function lost(): BerthError {
  return new BerthError(
    'E_WORKSPACE_UNAVAILABLE',
    'The link to the workspace broke during this call, which may or may not have taken effect. The next call reconnects; check before repeating a change.',
  );
}

function silent(timeoutMs: number): BerthError {
  return new BerthError(
    'E_TIMEOUT',
    `The workspace did not answer within ${Math.round(timeoutMs / 1000)} s. It may be overloaded; check before repeating a change.`,
  );
}

function cancelled(): BerthError {
  return new BerthError('E_CONFLICT', 'The call was cancelled.');
}
