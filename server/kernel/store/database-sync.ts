import { open } from 'node:fs/promises';
import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import type { Database, Statement } from './database.ts';

const SYNC_MS = 1000;
/** Emptying the log into the database does sync on this thread, so it is rare and waits for an idle disk. */
const CHECKPOINT_MS = 60_000;
/** A disk that synced this fast is not busy. */
const IDLE_DISK_MS = 30;
/** At 40 MB SQLite empties its log by itself, however busy the disk is. */
const MOST_LOG_PAGES = 10_000;

/**
 * Brings commits to the disk in the background. SQLite would do so on the main thread, where one sync behind a large
 * copy holds up every call for half a second. A commit outlasts the server's death at once, and a power cut once synced.
 */
export class DatabaseSync {
  private readonly changes: Statement<[], number>;
  private syncedChanges = 0;
  private checkpointedAt = -Infinity;
  private readonly timer: NodeJS.Timeout;

  constructor(
    private readonly database: Database,
    private readonly log: Logger,
  ) {
    database.pragma('synchronous = NORMAL');
    database.pragma(`wal_autocheckpoint = ${MOST_LOG_PAGES}`);
    // A log that is reused has to be read from the disk before each write, once a copy has pushed it out of memory.
    database.pragma('journal_size_limit = 0');
    this.changes = database.prepare<[], number>('SELECT total_changes()').pluck();
    this.timer = setTimeout(() => this.keepUp(), SYNC_MS).unref();
  }

  /** Resolves once all that was committed is on the disk. Says whether there was anything to sync. */
  async sync(): Promise<boolean> {
    if (!this.database.open) return false;
    const changes = this.changes.get() as number;
    if (changes === this.syncedChanges) return false;
    const file = await open(`${this.database.name}-wal`, 'r+');
    await file.datasync().finally(() => file.close());
    this.syncedChanges = Math.max(this.syncedChanges, changes);
    return true;
  }

  /** What a person or a trigger changes, such as revoking a token, is on the disk before the reply says so. */
  serve(app: FastifyInstance): void {
    app.addHook('onSend', ({ method, routeOptions }, { statusCode }, _payload, done) => {
      if (statusCode >= 400 || method === 'GET' || routeOptions.config.access === 'agent') return done();
      this.sync().then(() => done(), done);
    });
    app.addHook('onClose', async () => clearTimeout(this.timer));
  }

  private async keepUp(): Promise<void> {
    const began = performance.now();
    try {
      const isIdle = (await this.sync()) && performance.now() - began < IDLE_DISK_MS;
      if (isIdle && this.database.open && began - this.checkpointedAt > CHECKPOINT_MS) {
        this.checkpointedAt = began;
        this.database.pragma('wal_checkpoint(PASSIVE)');
      }
    } catch (error) {
      this.log.warn({ err: error }, 'The database could not be brought to the disk');
    }
    this.timer.refresh();
  }
}
