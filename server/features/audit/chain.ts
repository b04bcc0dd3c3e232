import { createReadStream, statSync } from 'node:fs';
import { basename } from 'node:path';
import { createInterface } from 'node:readline';
import { z } from 'zod';
import { errnoOf } from '../../../sandbox-image/protocol/errors.ts';
import { type AuditEntry, FIRST_PREV, isIntact, parseEntry } from '../../kernel/audit/entry.ts';
import { listAuditFiles } from '../../kernel/audit/files.ts';

export const chainReport = z.object({
  intact: z.boolean(),
  entries: z.number(),
  head: z.string().describe("The newest hash. Kept elsewhere, it shows later whether the log's end was rewritten."),
  problems: z.array(z.string()),
  notes: z.array(z.string()).describe('What is in order but worth knowing, such as a line torn by a crash.'),
});
export type ChainReport = z.output<typeof chainReport>;

const MAX_REMARKS = 20;

interface Progress {
  /** A fingerprint of the files read so far, which changes if any of them does. */
  fingerprint: string;
  entries: number;
  removedUpTo: number;
  problems: string[];
  notes: string[];
  first?: AuditEntry;
  last?: AuditEntry;
  /** The place of the last line, if that is not an entry. */
  unreadable?: string;
}

type Head = Pick<AuditEntry, 'seq' | 'hash'>;

function checkLine(progress: Progress, line: string, place: string): void {
  const { problems, notes, last, unreadable } = progress;
  const remark = (list: string[], text: string): unknown => list.length < MAX_REMARKS && list.push(text);
  if (unreadable) remark(problems, `${unreadable} is not an audit entry`);
  const entry = parseEntry(line);
  progress.unreadable = entry ? undefined : place;
  if (!entry) return;
  if (!isIntact(line, entry)) remark(problems, `${place} was altered`);
  else if (last && (entry.prev !== last.hash || entry.seq !== last.seq + 1))
    remark(problems, `${place} does not follow entry ${last.seq}: entries were removed, added or reordered`);
  if (entry.event === 'log.recovered') remark(notes, `${place}: a line torn by a crash was set aside at ${entry.time}`);
  if (entry.event === 'log.gap') remark(notes, `${place}: ${entry.detail}`);
  if (entry.event === 'log.pruned') progress.removedUpTo = (entry.input as { throughSeq?: number })?.throughSeq ?? 0;
  progress.first ??= entry;
  progress.last = entry;
  progress.entries++;
}

function reportOf(
  { problems, notes, first, last, entries, removedUpTo, unreadable }: Progress,
  written?: Head,
): ChainReport {
  const head = last?.hash ?? FIRST_PREV;
  if (unreadable) notes.push(`${unreadable} is torn, as a crash leaves it; the next start sets it aside`);
  if (first && first.seq - 1 > removedUpTo)
    problems.push(`entries before ${first.seq} are missing, and the log records no such removal`);
  if (written && written.hash !== head)
    problems.push(`the log does not end in entry ${written.seq} as the server wrote it: its end was cut or rewritten`);
  return { intact: problems.length === 0, entries, head, problems, notes };
}

/** Checks the chain, and from the second time on skips the full files that have not changed. */
export class ChainVerifier {
  private settled: Progress | undefined;
  private running: Promise<ChainReport> | undefined;

  /** `written` gives the newest entry that the writer remembers, which reveals a log whose end was cut off. */
  constructor(
    private readonly folder: string,
    private readonly written?: () => Head,
  ) {}

  verify(): Promise<ChainReport> {
    this.running ??= this.read()
      // Reads again if the oldest file was pruned meanwhile.
      .catch((error) => (errnoOf(error) === 'ENOENT' ? this.read() : Promise.reject(error)))
      .finally(() => {
        this.running = undefined;
      });
    return this.running;
  }

  private async read(): Promise<ChainReport> {
    const written = this.written?.();
    let all = '';
    const files = listAuditFiles(this.folder).map(({ path }) => {
      // Uses ctime, because mtime can be set back.
      const { size, ino, ctimeMs } = statSync(path);
      all += `${path} ${ino} ${size} ${ctimeMs}\n`;
      return { path, size, fingerprint: all };
    });
    const progress: Progress =
      this.settled && all.startsWith(this.settled.fingerprint)
        ? structuredClone(this.settled)
        : { fingerprint: '', entries: 0, removedUpTo: 0, problems: [], notes: [] };
    for (const { path, size, fingerprint } of files) {
      if (size === 0 || fingerprint.length <= progress.fingerprint.length) continue;
      const name = basename(path);
      let lineNumber = 0;
      const input = createReadStream(path, { end: size - 1 });
      for await (const line of createInterface({ input, crlfDelay: Infinity }))
        checkLine(progress, line, `${name}:${++lineNumber}`);
      progress.fingerprint = fingerprint;
      if (fingerprint !== all) this.settled = structuredClone(progress);
    }
    return reportOf(progress, written);
  }
}

export function verifyChain(folder: string): Promise<ChainReport> {
  return new ChainVerifier(folder).verify();
}
