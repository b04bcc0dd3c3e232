import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { createInterface } from 'node:readline';
import { type AuditEntry, FIRST_PREV, isIntact, parseEntry } from './entry.ts';
import { linesBackwards, listAuditFiles } from './files.ts';

export function* entriesNewestFirst(folder: string): Generator<AuditEntry> {
  for (const { path } of listAuditFiles(folder).reverse()) {
    for (const line of linesBackwards(path)) {
      const entry = line.length > 0 && parseEntry(line.toString());
      if (entry) yield entry;
    }
  }
}

export interface ChainReport {
  intact: boolean;
  entries: number;
  /** The newest hash. Kept elsewhere, it shows later whether the log's end was cut off or rewritten. */
  head: string;
  problems: string[];
  /** Things that are in order but worth knowing, such as a line torn by a crash. */
  notes: string[];
}

const MOST_PROBLEMS = 20;

export async function verifyChain(folder: string): Promise<ChainReport> {
  const problems: string[] = [];
  const notes: string[] = [];
  let first: AuditEntry | undefined;
  let last: AuditEntry | undefined;
  let entries = 0;
  let removedUpTo = 0;
  let unreadable: string | undefined;

  for (const { path } of listAuditFiles(folder)) {
    let lineNumber = 0;
    for await (const line of createInterface({ input: createReadStream(path), crlfDelay: Infinity })) {
      const place = `${basename(path)}:${++lineNumber}`;
      if (unreadable) problems.push(`${unreadable} is not an audit entry`);
      const entry = parseEntry(line);
      unreadable = entry ? undefined : place;
      if (!entry) continue;
      if (!isIntact(line, entry)) problems.push(`${place} was altered`);
      else if (last && (entry.prev !== last.hash || entry.seq !== last.seq + 1)) {
        problems.push(`${place} does not follow entry ${last.seq}: entries were removed, added or reordered`);
      }
      if (entry.event === 'log.recovered')
        notes.push(`${place}: a line torn by a crash was set aside at ${entry.time}`);
      if (entry.event === 'log.gap') notes.push(`${place}: ${entry.detail}`);
      if (entry.event === 'log.pruned') removedUpTo = (entry.input as { throughSeq: number }).throughSeq;
      first ??= entry;
      last = entry;
      entries++;
    }
  }
  if (unreadable) notes.push(`${unreadable} is torn, as a crash leaves it; the next start sets it aside`);
  if (first && first.seq - 1 > removedUpTo)
    problems.push(`entries before ${first.seq} are missing, and the log records no such removal`);
  return {
    intact: problems.length === 0,
    entries,
    head: last?.hash ?? FIRST_PREV,
    problems: problems.slice(0, MOST_PROBLEMS),
    notes,
  };
}
