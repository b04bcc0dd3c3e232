import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from 'pino';
import type { Database } from '../../kernel/store/database.ts';
import type { HistorySettings } from './settings.ts';
import { type StoreClient, StoreThreads } from './store-thread.ts';

interface Use {
  users: number;
  mustSweep: boolean;
  tidying?: Promise<void>;
}

interface Dependencies {
  settings: HistorySettings;
  log: Logger;
  database: Database;
}

/** Maps each workspace to its history store, and sweeps a store only while nobody uses it. */
export class Stores {
  private readonly threads: StoreThreads;
  private readonly uses = new Map<string, Use>();
  private readonly running = new Set<Promise<unknown>>();

  constructor(private readonly deps: Dependencies) {
    const { BERTH_HISTORY_MB, BERTH_HISTORY_KEEP } = deps.settings;
    this.threads = new StoreThreads({ maxBytes: BERTH_HISTORY_MB * 2 ** 20, keep: BERTH_HISTORY_KEEP });
  }

  /** Runs work on a workspace's store. Set `leavesUnused` if the work is sure to leave content to free. */
  use<Result>(
    workspaceId: string,
    work: (store: StoreClient) => Promise<Result>,
    leavesUnused = false,
  ): Promise<Result> {
    const file = this.fileOf(workspaceId);
    const use = this.uses.get(file) ?? { users: 0, mustSweep: false };
    this.uses.set(file, use);
    use.users++;
    return this.track(
      (async () => {
        try {
          await use.tidying;
          return await this.threads.session(file, work);
        } finally {
          use.mustSweep ||= leavesUnused;
          if (--use.users === 0) use.tidying = this.track(this.tidy(file, use));
        }
      })(),
    );
  }

  share(workspaceId: string, sourceId: string): void {
    this.deps.database
      .prepare('INSERT OR REPLACE INTO history_stores VALUES (?, ?)')
      .run(workspaceId, this.nameOf(sourceId));
  }

  async purge(workspaceId: string): Promise<void> {
    if (existsSync(this.fileOf(workspaceId)))
      await this.use(workspaceId, (store) => store('forget', workspaceId), true);
    this.deps.database.prepare('DELETE FROM history_stores WHERE workspace_id = ?').run(workspaceId);
  }

  async close(): Promise<void> {
    while (this.running.size > 0) await Promise.allSettled(this.running);
    await this.threads.close();
  }

  private async tidy(file: string, use: Use): Promise<void> {
    const force = use.mustSweep;
    use.mustSweep = false;
    await this.threads
      .session(file, async (store) => ((await store('isEmpty')) ? store('destroy') : store('tidy', force)))
      .catch((err) => this.deps.log.error({ err }, 'Unused history could not be freed'));
    if (use.users === 0) this.uses.delete(file);
  }

  private track<Result>(work: Promise<Result>): Promise<Result> {
    const forget = (): boolean => this.running.delete(work);
    this.running.add(work);
    work.then(forget, forget);
    return work;
  }

  private nameOf(workspaceId: string): string {
    const shared = this.deps.database.prepare('SELECT store FROM history_stores WHERE workspace_id = ?').pluck();
    return (shared.get(workspaceId) as string | undefined) ?? workspaceId;
  }

  private fileOf(workspaceId: string): string {
    return join(this.deps.settings.BERTH_DATA_DIR, 'history', `${this.nameOf(workspaceId)}.db`);
  }
}
