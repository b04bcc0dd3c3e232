import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import type { Socket } from 'node:net';
import { pipeline, type Readable, type Transform } from 'node:stream';
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib';
import { BerthError, errnoOf, messageOf } from '../../protocol/errors.ts';
import type { InputOf } from '../../protocol/operation.ts';
import type { ProbeReply, portOperations } from '../../protocol/ports.ts';
import { CONTENT_CHARACTERS, fittingHead } from '../result-budget.ts';
import { presentBody } from './probe-body.ts';

type Input = InputOf<(typeof portOperations)['ports.request']>;

/** A dev server may compile a page before it answers. */
const TIMEOUT_MS = 40_000;
const EVENT_STREAM_MS = 2000;
const MAX_BYTES = 2 * 1024 * 1024;
const HEADER_CHARACTERS = 2000;

export async function probe(socket: Socket, input: Input, signal: AbortSignal): Promise<ProbeReply> {
  const deadline = Date.now() + TIMEOUT_MS;
  const hangUp = (): void => void socket.destroy();
  signal.addEventListener('abort', hangUp);
  try {
    const reply = await send(socket, input);
    const { statusCode: status = 0, headers: given } = reply;
    const isEventStream = given['content-type']?.startsWith('text/event-stream');
    const { bytes, cut } = await readBody(reply, isEventStream ? EVENT_STREAM_MS : deadline - Date.now());
    const headers = Object.fromEntries(
      Object.entries(given).map(([name, value]) => [name, [value].flat().join('\n').slice(0, HEADER_CHARACTERS)]),
    );
    const size = Number(given['content-length']) || bytes.length;
    const { text, note } = await presentBody(bytes, { contentType: given['content-type'], size, mode: input.mode });
    const body = fittingHead(text, Math.max(1000, CONTENT_CHARACTERS - 1000 - JSON.stringify(headers).length));
    const isCut = body.length < text.length;
    const notes = [
      status >= 300 && status < 400 && given.location && `Redirects to ${given.location.slice(0, 500)}; not followed.`,
      note,
      cut,
      isCut && `Truncated to ${body.length} characters. A command such as curl -o can save all of it.`,
    ];
    const truncated = isCut || cut !== undefined;
    return {
      status,
      headers,
      body,
      bytes: bytes.length,
      truncated,
      note: notes.filter(Boolean).join(' ') || undefined,
    };
  } finally {
    signal.removeEventListener('abort', hangUp);
    hangUp();
  }
}

async function send(socket: Socket, { port, method, path, headers, body }: Input): Promise<IncomingMessage> {
  try {
    const outgoing = request({ method, path, createConnection: () => socket, setHost: false });
    // Failures after the reply has begun show in its body.
    outgoing.on('error', () => {});
    outgoing.setHeader('host', `localhost:${port}`).setHeader('accept', '*/*');
    if (body) outgoing.setHeader('content-type', isJson(body) ? 'application/json' : 'text/plain; charset=utf-8');
    for (const [name, value] of Object.entries(headers)) outgoing.setHeader(name.trim(), value);
    if (body) outgoing.setHeader('content-length', Buffer.byteLength(body));
    outgoing.once('upgrade', (reply) => outgoing.emit('response', reply));
    const [reply] = await once(outgoing.end(body), 'response', { signal: AbortSignal.timeout(TIMEOUT_MS) });
    return reply;
  } catch (error) {
    throw explain(error, port);
  }
}

function explain(error: unknown, port: number): BerthError {
  if (error instanceof TypeError) return new BerthError('E_INVALID_ARGUMENT', `${messageOf(error)}. Nothing was sent.`);
  const see = 'read_process_output may show why.';
  if (errnoOf(error) === 'ABORT_ERR') {
    return new BerthError('E_TIMEOUT', `Port ${port} did not answer within ${TIMEOUT_MS / 1000} s. ${see}`);
  }
  return new BerthError(
    'E_UPSTREAM',
    `Port ${port} gave no HTTP reply (${messageOf(error)}). It may have crashed, or speak HTTPS or another protocol; ${see}`,
  );
}

function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === 'object';
  } catch {
    return false;
  }
}

function decompressorFor(encoding: string | undefined): Transform | undefined {
  // Flushing at the end accepts an empty body, as HEAD gives.
  if (encoding === 'br') return createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH });
  return encoding === 'gzip' || encoding === 'deflate'
    ? createUnzip({ finishFlush: constants.Z_SYNC_FLUSH })
    : undefined;
}

/** `cut` says why the body is not whole. */
async function readBody(reply: IncomingMessage, ms: number): Promise<{ bytes: Buffer; cut?: string }> {
  const decompressor = decompressorFor(reply.headers['content-encoding']);
  const source: Readable = decompressor ? pipeline(reply, decompressor, () => {}) : reply;
  const chunks: Buffer[] = [];
  let size = 0;
  let cut: string | undefined;
  const timer = setTimeout(() => {
    cut = `The reply was still going after ${Math.round(ms / 1000)} s.`;
    source.destroy();
  }, ms);
  try {
    for await (const chunk of source) {
      chunks.push(chunk);
      size += chunk.length;
      if (size <= MAX_BYTES) continue;
      cut = `Only the first ${MAX_BYTES / 2 ** 20} MB were read.`;
      break;
    }
  } catch (error) {
    cut ??= `The reply broke off (${messageOf(error)}).`;
  }
  clearTimeout(timer);
  return { bytes: Buffer.concat(chunks), cut };
}
