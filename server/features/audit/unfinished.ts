import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { errnoOf } from '../../../sandbox-image/protocol/errors.ts';
import { type AuditEntry, parseEntry } from '../../kernel/audit/entry.ts';
import { listAuditFiles } from '../../kernel/audit/files.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Events } from '../../kernel/events.ts';

export const UNFINISHED_STATES = ['running', 'interrupted'] as const;
export type UnfinishedState = (typeof UNFINISHED_STATES)[number];

/** For the file that begins with `firstSeq`: the state of each start that has no end, by its `seq`. */
export type UnfinishedIn = (firstSeq: number) => Promise<Map<number, UnfinishedState>>;

export const STARTED = '.started';

/** Pairs starts with their ends, given entries oldest first. */
class OpenStarts {
  private readonly byKey = new Map<string, number[]>();

  get isEmpty(): boolean {
    return this.byKey.size === 0;
  }

  get seqs(): number[] {
    return [...this.byKey.values()].flat();
  }

  take({ seq, event, callId, workspace, input, outcome }: AuditEntry): void {
    const isStart = event.endsWith(STARTED);
    if (!isStart && (this.isEmpty || outcome === 'repeated')) return;
    // An upload has no id, so its end belongs to the latest start with the same path.
    const key = `${event.replace(STARTED, '')} ${callId ?? JSON.stringify([workspace, input])}`;
    const open = this.byKey.get(key) ?? [];
    if (isStart) open.push(seq);
    else open.pop();
    if (open.length > 0) this.byKey.set(key, open);
    else this.byKey.delete(key);
  }
}

/** Knows which calls and uploads have a start in the log and no end: they run now, or an earlier server left them. */
export class Unfinished {
  private readonly running = new OpenStarts();
  private readonly interruptedByFile = new Map<number, Promise<number[]>>();
  private readonly folder: string;
  /** The last entry that earlier servers wrote. */
  private readonly inheritedSeq: number;

  constructor({ audit, events }: { audit: AuditLog; events: Events }) {
    this.folder = audit.folder;
    this.inheritedSeq = audit.newest.seq;
    events.on('audit.entry', (entry) => this.running.take(entry));
  }

  /** For one search. What runs now counts as running throughout, because the search will not come by its end. */
  snapshot(): UnfinishedIn {
    const running = this.running.seqs.map((seq) => [seq, 'running'] as const);
    return async (firstSeq) => {
      const interrupted = (await this.interruptedIn(firstSeq)).map((seq) => [seq, 'interrupted'] as const);
      return new Map<number, UnfinishedState>([...running, ...interrupted]);
    };
  }

  private interruptedIn(firstSeq: number): Promise<number[]> {
    const found =
      this.interruptedByFile.get(firstSeq) ??
      this.findInterrupted(firstSeq).catch((error) => {
        this.interruptedByFile.delete(firstSeq);
        // The file was pruned meanwhile.
        return errnoOf(error) === 'ENOENT' ? [] : Promise.reject(error);
      });
    this.interruptedByFile.set(firstSeq, found);
    return found;
  }

  /** Reads one file, and later ones only while a start of that one is open. */
  private async findInterrupted(firstSeq: number): Promise<number[]> {
    const open = new OpenStarts();
    const files = listAuditFiles(this.folder).filter(
      (file) => file.firstSeq >= firstSeq && file.firstSeq <= this.inheritedSeq,
    );
    const nextFileSeq = files[1]?.firstSeq ?? Infinity;
    const ownOpen = (): number[] => open.seqs.filter((seq) => seq < nextFileSeq);
    for (const { path } of files) {
      for await (const line of createInterface({ input: createReadStream(path), crlfDelay: Infinity })) {
        const entry = (!open.isEmpty || line.includes(STARTED)) && parseEntry(line);
        if (entry && entry.seq <= this.inheritedSeq) open.take(entry);
      }
      if (ownOpen().length === 0) break;
    }
    return ownOpen();
  }
}
