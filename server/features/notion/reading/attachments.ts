import type { IncomingMessage } from 'node:http';
import { isFullBlock } from '@notionhq/client';
import { BerthError, messageOf } from '../../../../sandbox-image/protocol/errors.ts';
import type { Notion } from '../api/client.ts';
import { hostedAddress } from './blocks.ts';

const MAX_REDIRECTS = 3;
const SILENCE_MS = 120_000;
const EXPIRED = [400, 403];

/** One file could not be downloaded. The export can go on without it. */
export class DownloadFailed extends Error {}

/** Downloads a file that Notion hosts. The token is never sent with these requests. */
export async function* download(
  notion: Notion,
  blockId: string,
  address: string,
  largestMb: number,
): AsyncGenerator<Buffer> {
  const cancelled = notion.watcher.signal;
  const ending = new AbortController();
  const end = (): void => ending.abort();
  const silence = setTimeout(end, SILENCE_MS);
  cancelled.addEventListener('abort', end);
  try {
    let response = await follow(notion, new URL(address), ending.signal);
    if (EXPIRED.includes(response.statusCode as number)) {
      response.destroy();
      const again = await notion.blocks.retrieve({ block_id: blockId });
      response = await follow(notion, new URL((isFullBlock(again) && hostedAddress(again)) || address), ending.signal);
    }
    if (response.statusCode !== 200) throw new Error(`HTTP ${response.statusCode}`);
    let size = 0;
    for await (const chunk of response) {
      silence.refresh();
      size += chunk.length;
      if (size > largestMb * 2 ** 20) throw new Error(`it is over ${largestMb} MB, which BERTH_UPLOAD_MB allows`);
      yield chunk;
    }
  } catch (error) {
    cancelled.throwIfAborted();
    throw error instanceof BerthError && error.code === 'E_BUSY' ? error : new DownloadFailed(messageOf(error));
  } finally {
    clearTimeout(silence);
    cancelled.removeEventListener('abort', end);
    end();
  }
}

async function follow(notion: Notion, url: URL, signal: AbortSignal, redirects = 0): Promise<IncomingMessage> {
  const response = await notion.transport.send(url, { signal });
  const { statusCode = 0, headers } = response;
  if (statusCode < 300 || statusCode >= 400 || !headers.location || redirects === MAX_REDIRECTS) return response;
  response.destroy();
  return follow(notion, new URL(headers.location, url), signal, redirects + 1);
}
