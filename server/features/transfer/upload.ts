import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { type UploadOutcome, uploadOutcome } from '../../../sandbox-image/protocol/transfer.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';

const SILENCE_MS = 120_000;
const LONGEST_OUTCOME = 32 * 1024;

export type Uploaded = Exclude<UploadOutcome, { code: string }>;

/** Streams a request's body into a file of the workspace. */
export async function receiveUpload(
  request: IncomingMessage,
  workspace: Workspace,
  path: string,
  largestMb: number,
): Promise<Uploaded> {
  const requireRoom = (bytes: number): void => {
    if (bytes <= largestMb * 2 ** 20) return;
    throw new BerthError(
      'E_TOO_LARGE',
      `An upload may have ${largestMb} MB (BERTH_UPLOAD_MB). Nothing was written; send it in parts.`,
    );
  };
  requireRoom(Number(request.headers['content-length'] ?? 0));
  const endMark = randomUUID();
  const { stream } = await workspace.open('transfer.upload', { path, endMark });
  const silence = setTimeout(() => stream.destroy(), SILENCE_MS);

  async function send(): Promise<void> {
    let size = 0;
    for await (const chunk of request.iterator({ destroyOnReturn: false })) {
      size += chunk.length;
      requireRoom(size);
      if (stream.destroyed) return;
      silence.refresh();
      if (!stream.write(chunk)) await once(stream, 'drain');
    }
    stream.end(endMark);
  }

  // The outcome is read from the start, because it can come early, such as when the disk fills.
  const outcome = readOutcome(stream);
  try {
    const result = await Promise.race([outcome, send().then(() => outcome)]);
    if ('code' in result) throw new BerthError(result.code, result.message);
    return result;
  } catch (error) {
    if (error instanceof BerthError) throw error;
    throw new BerthError('E_WORKSPACE_UNAVAILABLE', 'The upload broke off, and left no partial file. Send it again.');
  } finally {
    clearTimeout(silence);
    stream.destroy();
  }
}

async function readOutcome(stream: Duplex): Promise<UploadOutcome> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > LONGEST_OUTCOME) break;
    chunks.push(chunk);
  }
  return uploadOutcome.parse(JSON.parse(Buffer.concat(chunks).toString()));
}
