import type { Duplex } from 'node:stream';
import { finished } from 'node:stream/promises';
import { z } from 'zod';
import { BerthError, ERROR_CODES } from '../../../sandbox-image/protocol/errors.ts';
import {
  FRAME,
  type Frame,
  FrameReader,
  type HistoryRequest,
  malformed,
  messageFrame,
} from '../../../sandbox-image/protocol/history/frames.ts';
import type { Daemon } from '../../kernel/workspaces/link.ts';

const SILENCE_MS = 60_000;
const LONGEST_MS = 60 * 60_000;
const MAX_ANSWER_BYTES = 256 * 1024;
const BATCH_FRAMES = 2000;

const failure = z.object({ error: z.object({ code: z.enum(ERROR_CODES), message: z.string().max(2000) }) });

export interface Exchange<Answer> {
  request: HistoryRequest;
  answer: z.ZodType<Answer>;
  signals: (AbortSignal | undefined)[];
  isLast?: boolean;
  lingerMs?: number;
  /** The most that the workspace may send. */
  maxBytes: number;
  /** Takes the chunks and pages. No more is read until it returns. */
  receive?(frames: Frame[]): Promise<void>;
  /** The next bytes to send after the request; empty at their end. */
  supply?(): Promise<Uint8Array>;
}

/** One request to a workspace's scanner, bounded in bytes and in time. */
export async function exchange<Answer>(daemon: Daemon, details: Exchange<Answer>): Promise<Answer> {
  const { request, signals, isLast, lingerMs } = details;
  const changesHome = request.action === 'restoreHome';
  const { stream } = await daemon.open('history.exchange', { isLast, lingerMs, changesHome }, { signal: signals[0] });
  let cause: unknown;
  const fail = (error: unknown): void => {
    cause ??= error;
    stream.destroy(new Error('Abandoned.'));
  };
  const late = (): void => fail(new BerthError('E_TIMEOUT', 'The workspace took too long over its files. Try again.'));
  const cancel = (): void => fail(new BerthError('E_CONFLICT', 'The call was cancelled.'));
  const [silence, deadline] = [setTimeout(late, SILENCE_MS), setTimeout(late, LONGEST_MS)];
  for (const signal of signals) signal?.addEventListener('abort', cancel);
  try {
    if (signals.some((signal) => signal?.aborted)) cancel();
    stream.write(messageFrame(FRAME.request, request));
    send(stream, details).catch((error) => stream.destroyed || fail(error));
    const answer = parseAnswer(await readAnswer(stream, details, silence), details.answer);
    // Waits for the daemon to end its side, which it does once the scanner is ready for the next request.
    await finished(stream.end().resume()).catch(() => {});
    return answer;
  } catch (error) {
    fail(error);
    throw cause;
  } finally {
    clearTimeout(silence);
    clearTimeout(deadline);
    for (const signal of signals) signal?.removeEventListener('abort', cancel);
  }
}

async function send(stream: Duplex, { supply }: Exchange<unknown>): Promise<void> {
  for (let bytes = await supply?.(); bytes?.length && !stream.destroyed; bytes = await supply?.()) {
    await new Promise((resolve) => stream.write(bytes, resolve));
  }
}

async function readAnswer(
  stream: Duplex,
  { maxBytes, receive }: Exchange<unknown>,
  silence: NodeJS.Timeout,
): Promise<Buffer> {
  const reader = new FrameReader();
  const pieces = stream.iterator({ destroyOnReturn: false });
  try {
    for (let total = 0; ; ) {
      const { done, value } = await pieces.next().catch(() => ({ done: true, value: undefined }));
      if (done) throw brokenOff();
      total += value.length;
      if (total > maxBytes) throw malformed('more bytes than a checkpoint can hold');
      const frames = reader.push(value);
      const content = frames.filter(({ kind }) => kind !== FRAME.alive && kind !== FRAME.answer);
      for (let start = 0; start < content.length; start += BATCH_FRAMES) {
        await receive?.(content.slice(start, start + BATCH_FRAMES));
        silence.refresh();
      }
      silence.refresh();
      const answer = frames.find(({ kind }) => kind === FRAME.answer);
      if (answer) return answer.body;
    }
  } finally {
    await pieces.return?.();
  }
}

function parseAnswer<Answer>(body: Buffer, schema: z.ZodType<Answer>): Answer {
  let message: unknown;
  try {
    message = body.length <= MAX_ANSWER_BYTES && JSON.parse(body.toString());
  } catch {
    // An answer that cannot be parsed is refused below.
  }
  const { data: failed } = failure.safeParse(message);
  if (failed) throw new BerthError(failed.error.code, failed.error.message);
  const answer = schema.safeParse(message);
  if (!answer.success) throw malformed('an invalid answer');
  return answer.data;
}

function brokenOff(): BerthError {
  return new BerthError('E_WORKSPACE_UNAVAILABLE', 'The workspace broke off half-way. Try again.');
}
