import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { errnoOf, messageOf } from '../../../sandbox-image/protocol/errors.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Events } from '../../kernel/events.ts';
import type { AuditTable } from './table.ts';
import { Tail } from './tail.ts';

const GATHER_MS = 250;
const LONGEST_PAUSE_MS = 30_000;
const PARTING_MS = 2000;

/** Falls back to the code, because a refused connection to a name with several addresses has no message. */
export const reasonOf = (error: unknown): string => messageOf(error) || String(errnoOf(error));

/**
 * Copies the audit log to Postgres from its files, so that no call waits for the database and an outage only delays the
 * copy.
 */
export class Copier {
  /** Why the copy is held up, if it is. */
  problem: string | undefined;
  private tail: Tail | undefined;
  private timer: NodeJS.Timeout | undefined;
  private running: Promise<void> | undefined;
  private isBehind = true;
  private isClosed = false;
  private pauseMs = GATHER_MS;

  constructor(
    private readonly audit: AuditLog,
    private readonly table: AuditTable,
    private readonly log: Logger,
    events: Events,
  ) {
    events.on('audit.entry', () => {
      this.isBehind = true;
      this.schedule();
    });
    this.schedule();
  }

  /** Waits briefly for the last entries to be copied. Any that are left are copied at the next start. */
  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    const last = Promise.resolve(this.running).then(() => (this.isBehind && !this.problem ? this.copy() : undefined));
    await Promise.race([last, sleep(PARTING_MS, undefined, { ref: false })]);
    this.table.close();
  }

  private schedule(): void {
    if (this.timer || this.isClosed || !this.isBehind) return;
    this.timer = setTimeout(async () => {
      this.running = this.copy();
      await this.running;
      this.timer = undefined;
      this.schedule();
    }, this.pauseMs).unref();
  }

  private async copy(): Promise<void> {
    this.isBehind = false;
    try {
      this.tail ??= new Tail(this.audit.folder, await this.table.prepare(this.audit.folder));
      for await (const lines of this.tail.batches()) await this.table.insert(lines);
      if (this.problem) this.log.info('The audit log reaches Postgres again');
      this.problem = undefined;
      this.pauseMs = GATHER_MS;
    } catch (error) {
      if (!this.problem) this.log.warn({ reason: reasonOf(error) }, 'The audit log does not reach Postgres; retrying');
      this.problem = reasonOf(error);
      // The next attempt asks the database where to resume, because only it knows what arrived.
      this.tail = undefined;
      this.isBehind = true;
      this.pauseMs = Math.min(this.pauseMs * 2, LONGEST_PAUSE_MS);
    }
  }
}
