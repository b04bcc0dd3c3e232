import { open } from 'node:fs/promises';
import { errnoOf } from '../../../sandbox-image/protocol/errors.ts';
import { parseEntry } from '../../kernel/audit/entry.ts';
import { listAuditFiles } from '../../kernel/audit/files.ts';
import type { AuditFilter } from './filter.ts';
import type { UnfinishedState } from './unfinished.ts';
import { type EntryView, viewOf } from './view.ts';

const CHUNK_BYTES = 128 * 1024;
/** A page ends after this much of the log, full or not, so that a rare word in gigabytes cannot hold a request. */
const MAX_BYTES_PER_PAGE = 128 * 1024 * 1024;
/** A margin for comparing times, because a file's time stamp can be coarser than those of its entries. */
const FILE_TIME_MARGIN_MS = 60_000;
const NEWLINE = 10;
const LEADING_SEQ = /^\{"seq":(\d+)/;

/** A place between two lines. Files only grow, so it stays valid. */
interface Place {
  firstSeq: number;
  offset: number;
}

interface ScanBatch {
  /** Newest first, each with the place before it. */
  found: { entry: EntryView; place: Place }[];
  start: Place;
  bytes: number;
}

export interface AuditPage {
  entries: EntryView[];
  nextCursor: string | null;
}

export const CURSOR = /^(?:(\d{1,12})-(\d{1,12}))?$/;

function cursorAt({ firstSeq, offset }: Place): string {
  return `${firstSeq}-${offset}`;
}

function matchesIn(
  lines: Buffer,
  start: Place,
  filter: AuditFilter,
  unfinished?: Map<number, UnfinishedState>,
): ScanBatch['found'] {
  const found: ScanBatch['found'] = [];
  for (let from = 0, to = lines.indexOf(NEWLINE); to >= 0; from = to + 1, to = lines.indexOf(NEWLINE, from)) {
    const line = lines.toString('utf8', from, to);
    const state = unfinished?.size ? unfinished.get(Number(LEADING_SEQ.exec(line)?.[1])) : undefined;
    const stored = (state || filter.mayMatch(line)) && parseEntry(line);
    const entry = stored && viewOf(stored, state);
    if (entry && filter.matches(entry)) found.push({ entry, place: { ...start, offset: start.offset + from } });
  }
  return found.reverse();
}

/** Walks the log backwards. Reads are asynchronous, so a long scan does not block the server. */
export async function* scan(folder: string, filter: AuditFilter, before?: Place): AsyncGenerator<ScanBatch> {
  for (const { path, firstSeq } of listAuditFiles(folder).reverse()) {
    if (before && firstSeq > before.firstSeq) continue;
    const file = await open(path).catch((error) => (errnoOf(error) === 'ENOENT' ? undefined : Promise.reject(error)));
    // The scan ends at a file that was pruned since the listing, because all older files are gone too.
    if (!file) return;
    try {
      const { size, mtimeMs } = await file.stat();
      if (mtimeMs + FILE_TIME_MARGIN_MS < filter.since) return;
      const unfinished = await filter.unfinishedIn?.(firstSeq);
      let end = firstSeq === before?.firstSeq ? Math.min(before.offset, size) : size;
      for (let length = CHUNK_BYTES; end > 0; ) {
        const position = Math.max(0, end - length);
        const { buffer, bytesRead } = await file.read({ buffer: Buffer.allocUnsafe(end - position), position });
        const chunk = buffer.subarray(0, bytesRead);
        // What comes before the first newline belongs to a line that began earlier.
        const skipped = position === 0 ? 0 : chunk.indexOf(NEWLINE) + 1 || buffer.length;
        if (skipped === buffer.length) {
          length *= 2;
          continue;
        }
        end = position + skipped;
        const start = { firstSeq, offset: end };
        yield {
          found: matchesIn(chunk.subarray(skipped), start, filter, unfinished),
          start,
          bytes: bytesRead - skipped,
        };
      }
    } finally {
      await file.close();
    }
  }
}

export async function searchAudit(
  folder: string,
  filter: AuditFilter,
  { limit, cursor = '' }: { limit: number; cursor?: string },
  mostBytes: number = MAX_BYTES_PER_PAGE,
): Promise<AuditPage> {
  const [, firstSeq, offset] = CURSOR.exec(cursor) ?? [];
  const before = firstSeq ? { firstSeq: Number(firstSeq), offset: Number(offset) } : undefined;
  const entries: EntryView[] = [];
  let scanned = 0;
  for await (const { found, start, bytes } of scan(folder, filter, before)) {
    for (const { entry, place } of found) {
      if (entries.push(entry) === limit) return { entries, nextCursor: cursorAt(place) };
    }
    scanned += bytes;
    if (scanned >= mostBytes) return { entries, nextCursor: cursorAt(start) };
  }
  return { entries, nextCursor: null };
}
