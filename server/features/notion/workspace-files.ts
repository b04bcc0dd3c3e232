import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { type TransferEntry, type UploadOutcome, uploadOutcome } from '../../../sandbox-image/protocol/transfer.ts';
import type { WorkspaceToolContext } from '../../kernel/tools/tool.ts';
import type { Uploaded } from '../transfer/public.ts';
import { requireShortEnough } from './markdown/parse.ts';

const LONGEST_OUTCOME = 32 * 1024;
const STALL_MS = 120_000;

/** Reads and writes a workspace's files for one call. Every byte goes over the link. */
export class WorkspaceFiles {
  constructor(private readonly context: WorkspaceToolContext) {}

  /** Checks policy first, because the path may not be among the call's arguments. */
  async describe(path: string): Promise<TransferEntry> {
    const { workspace, signal, requirePaths } = this.context;
    await requirePaths?.([path]);
    return workspace.call('transfer.describe', { path }, { signal });
  }

  /** As `read_text_file` reads it: by its BOM or `encoding`, with secrets masked. */
  async readMarkdown(path: string, encoding: string | undefined): Promise<string> {
    const { workspace, signal } = this.context;
    let page = await workspace.call('files.readText', { path, encoding }, { signal });
    let { text } = page;
    for (const { sha256 } = page; page.truncated && page.text; text += page.text) {
      requireShortEnough(text.length);
      const next = { path, encoding, startLine: page.nextLine, startColumn: page.nextColumn };
      page = await workspace.call('files.readText', next, { signal });
      if (page.sha256 !== sha256) throw new BerthError('E_CONFLICT', `${path} changed while it was read. Try again.`);
    }
    return text;
  }

  async readBytes({ path, version }: TransferEntry, start: number, length: number): Promise<Buffer<ArrayBuffer>> {
    const { workspace, signal } = this.context;
    const { stream } = await workspace.open('transfer.download', { path, version, start, length }, { signal });
    const bytes = await this.unlessStalled(stream, readUpTo(stream, length)).finally(() => stream.destroy());
    if (bytes.length === length) return bytes;
    throw new BerthError('E_WORKSPACE_UNAVAILABLE', `Reading ${path} broke off. Try again.`);
  }

  /** The file appears whole or not at all. `chunks` may take as long as Notion does. */
  async write(path: string, chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<Uploaded> {
    const { workspace, signal, requirePaths } = this.context;
    await requirePaths?.([path]);
    const endMark = randomUUID();
    const { stream } = await workspace.open('transfer.upload', { path, endMark }, { signal });
    let hasAnswered = false;
    // The outcome is read from the start, because it can come early, such as when the disk fills.
    const answer = readOutcome(stream, path).finally(() => {
      hasAnswered = true;
    });
    try {
      for await (const chunk of chunks) {
        signal.throwIfAborted();
        if (hasAnswered) break;
        if (!stream.write(chunk)) await this.unlessStalled(stream, Promise.race([drained(stream), answer]));
      }
      if (!hasAnswered) stream.end(endMark);
      const outcome = await this.unlessStalled(stream, answer);
      if ('code' in outcome) throw new BerthError(outcome.code, outcome.message);
      return outcome;
    } finally {
      stream.destroy();
    }
  }

  private async unlessStalled<Result>(stream: Duplex, step: Promise<Result>): Promise<Result> {
    const timer = setTimeout(() => stream.destroy(), STALL_MS);
    return step.finally(() => clearTimeout(timer));
  }
}

/** Waits for the stream to drain. A failure is not thrown here, because the outcome reports it. */
function drained(stream: Duplex): Promise<unknown> {
  return once(stream, 'drain').catch(() => {});
}

/** Stops once it has more than `most` bytes, and gives what it has if the stream breaks. */
async function readUpTo(stream: Duplex, most: number): Promise<Buffer<ArrayBuffer>> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > most) break;
    }
  } catch {
    // A broken stream is not an error here, because the callers detect a short answer.
  }
  return Buffer.concat(chunks);
}

async function readOutcome(stream: Duplex, path: string): Promise<UploadOutcome> {
  try {
    return uploadOutcome.parse(JSON.parse((await readUpTo(stream, LONGEST_OUTCOME)).toString()));
  } catch {
    return { code: 'E_WORKSPACE_UNAVAILABLE', message: `Writing ${path} broke off, and left no partial file.` };
  }
}
