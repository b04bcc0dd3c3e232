import { basename } from 'node:path';
import { Readable } from 'node:stream';

import type { FastifyReply, FastifyRequest } from 'fastify';
import parseRange from 'range-parser';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { TransferEntry } from '../../../sandbox-image/protocol/transfer.ts';
import { downloadHeaders } from '../../kernel/http/download-headers.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { HttpError } from '../../lib/http-error.ts';

export async function describeExisting(workspace: Workspace, path: string): Promise<TransferEntry> {
  const entry = await workspace.call('transfer.describe', { path });
  if (entry.kind !== 'absent') return entry;
  throw new BerthError('E_NOT_FOUND', `${entry.path} does not exist. It may have been moved or deleted.`);
}

export function downloadName(workspace: Workspace, { path, kind }: TransferEntry): string {
  const name = (path === '.' ? workspace.name : basename(path)).replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu, '_');
  return kind === 'folder' ? `${name}.tar.gz` : name;
}

export async function sendDownload(
  request: FastifyRequest,
  reply: FastifyReply,
  workspace: Workspace,
  typed: string,
): Promise<FastifyReply> {
  const entry = await describeExisting(workspace, typed);
  const { path, version, size } = entry;
  const headers = downloadHeaders(downloadName(workspace, entry));
  const isHead = request.method === 'HEAD';
  if (entry.kind === 'folder') {
    const archive = isHead ? undefined : await workspace.open('transfer.archive', { path });
    return reply.headers(headers).send(archive && whole(archive.stream, workspace));
  }

  const etag = `"${version}"`;
  const range = rangeOf(request, size, etag);
  const { start, end } = range ?? { start: 0, end: size - 1 };
  const length = end - start + 1;
  const part =
    isHead || length === 0 ? undefined : await workspace.open('transfer.download', { path, version, start, length });
  if (range) reply.code(206).header('content-range', `bytes ${start}-${end}/${size}`);
  return reply
    .headers({ ...headers, etag, 'accept-ranges': 'bytes', 'content-length': length })
    .send(part ? whole(part.stream, workspace, length) : Readable.from([]));
}

/** Several ranges, or one that cannot be read, get the whole file, as HTTP allows. */
function rangeOf({ headers }: FastifyRequest, size: number, etag: string): { start: number; end: number } | undefined {
  if (!headers.range?.startsWith('bytes=') || (headers['if-range'] ?? etag) !== etag) return undefined;
  const ranges = parseRange(size, headers.range, { combine: true });
  if (ranges === -1) {
    throw new HttpError(416, 'E_INVALID_ARGUMENT', `The file has ${size} bytes. Ask for a range within them.`, {
      'content-range': `bytes */${size}`,
    });
  }
  return ranges !== -2 && ranges.length === 1 ? ranges[0] : undefined;
}

/** Fails, and so cuts the connection, unless the workspace sends all that it promised and no more. */
function whole(source: Readable, workspace: Workspace, length?: number): Readable {
  async function* checked(): AsyncGenerator<Buffer> {
    let received = 0;
    for await (const chunk of source) {
      received += chunk.length;
      if (received > (length ?? Infinity)) break;
      yield chunk;
    }
    if (length === undefined ? workspace.isLinked : received === length) return;
    throw new BerthError('E_WORKSPACE_UNAVAILABLE', 'The download broke off. Try again.');
  }
  return Readable.from(checked(), { objectMode: false }).once('close', () => source.destroy());
}
