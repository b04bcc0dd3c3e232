import {
  appendFileSync,
  closeSync,
  fdatasync,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  rmSync,
  statSync,
} from 'node:fs';
import type { Logger } from 'pino';
import type { Events } from '../events.ts';
import { bounded } from './bound.ts';
import { type AuditEntry, type AuditEvent, FIRST_PREV, sealEntry } from './entry.ts';
import { auditFile, linesBackwards, listAuditFiles } from './files.ts';
import { entriesNewestFirst } from './read.ts';
import { isRefusal, Refusals } from './refusals.ts';

declare module '../events.ts' {
  interface EventMap {
    'audit.entry': [AuditEntry];
  }
}

const LARGEST_FILE_BYTES = 32 * 1024 * 1024;
const FILES_AT_LEAST = 8;
const SYNC_DELAY_MS = 1000;

/**
 * The hash-chained log. An entry is written to the file before `append` returns, so it survives a crash of the server.
 * It is synced to disk within a second.
 */
export class AuditLog {
  private file: number;
  private size: number;
  private seq: number;
  private head: string;
  private unrecorded = 0;
  private syncTimer: NodeJS.Timeout | undefined;
  private readonly fileBytes: number;
  private readonly refusals: Refusals;

  constructor(
    readonly folder: string,
    private readonly keepBytes: number,
    private readonly log: Logger,
    private readonly events?: Events,
  ) {
    this.fileBytes = Math.min(LARGEST_FILE_BYTES, keepBytes / FILES_AT_LEAST);
    this.refusals = new Refusals(keepBytes, (event) => this.tryToAdd(event));
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const path = listAuditFiles(folder).at(-1)?.path ?? auditFile(folder, 1);
    this.file = openSync(path, 'a', 0o600);
    this.size = fstatSync(this.file).size;
    const torn = this.cutTornLine(path);
    const [last] = entriesNewestFirst(folder);
    this.seq = last?.seq ?? 0;
    this.head = last?.hash ?? FIRST_PREV;
    if (torn) {
      log.warn('The audit log ended in a line torn by a crash. Its text is kept in a log.recovered entry.');
      this.record({ event: 'log.recovered', detail: torn });
    }
  }

  get newest(): Pick<AuditEntry, 'seq' | 'hash'> {
    return { seq: this.seq, hash: this.head };
  }

  /** Throws if the entry cannot be written. Use it before an action that must not happen unrecorded. */
  append(event: AuditEvent): void {
    this.refusals.credit(this.add(event));
  }

  /** Never throws. Use it for what has already happened. Refusals past their member's share are only counted. */
  record(event: AuditEvent): void {
    if (isRefusal(event)) this.refusals.record(event);
    else this.recordEnd(event);
  }

  /** Never throws. Use it for the end of what `append` began, which is logged whatever its outcome. */
  recordEnd(event: AuditEvent): void {
    this.refusals.credit(this.tryToAdd(event));
  }

  close(): void {
    this.refusals.reportAll();
    this.closeFile();
  }

  /** Returns the entry's size. */
  private add(event: AuditEvent): number {
    if (this.size >= this.fileBytes) this.rotate();
    if (this.unrecorded > 0) {
      this.write({ event: 'log.gap', detail: `${this.unrecorded} entries could not be written` });
      this.unrecorded = 0;
    }
    return this.write({ ...event, input: bounded(event.input) });
  }

  /** A failure is counted, and reported once there is room. */
  private tryToAdd(event: AuditEvent): number {
    try {
      return this.add(event);
    } catch (error) {
      if (this.unrecorded++ === 0) this.log.error({ err: error }, 'The audit log cannot be written');
      return 0;
    }
  }

  private closeFile(): void {
    clearTimeout(this.syncTimer);
    this.syncTimer = undefined;
    fdatasyncSync(this.file);
    closeSync(this.file);
    // The descriptor is forgotten, so that a late entry fails and cannot land in a file that reuses its number.
    this.file = -1;
  }

  private write(event: AuditEvent): number {
    const { entry, line } = sealEntry({ seq: this.seq + 1, time: new Date().toISOString(), ...event, prev: this.head });
    const bytes = Buffer.from(line);
    try {
      appendFileSync(this.file, bytes);
    } catch (error) {
      ftruncateSync(this.file, this.size);
      throw error;
    }
    this.size += bytes.length;
    this.seq = entry.seq;
    this.head = entry.hash;
    this.syncTimer ??= setTimeout(() => this.sync(), SYNC_DELAY_MS).unref();
    this.events?.emit('audit.entry', entry);
    return bytes.length;
  }

  private sync(): void {
    this.syncTimer = undefined;
    fdatasync(this.file, (error) => error && this.log.warn({ err: error }, 'The audit log could not be flushed'));
  }

  private cutTornLine(path: string): string | undefined {
    const [tail] = linesBackwards(path);
    if (!tail?.length) return undefined;
    this.size -= tail.length;
    ftruncateSync(this.file, this.size);
    return tail.toString().slice(0, 10_000);
  }

  private rotate(): void {
    const next = openSync(auditFile(this.folder, this.seq + 1), 'a', 0o600);
    this.closeFile();
    this.file = next;
    this.size = 0;
    const files = listAuditFiles(this.folder);
    let total = files.reduce((sum, { path }) => sum + statSync(path).size, 0);
    for (const [index, { path }] of files.entries()) {
      const following = files[index + 1];
      if (total <= this.keepBytes || !following) break;
      total -= statSync(path).size;
      this.write({ event: 'log.pruned', input: { throughSeq: following.firstSeq - 1 } });
      rmSync(path);
    }
  }
}
