import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { MAX_LISTED_PROBLEMS, malformed } from '../../../sandbox-image/protocol/history/frames.ts';
import type { Events } from '../../kernel/events.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { explainError } from '../../lib/explain-error.ts';
import { Mutex } from '../../lib/mutex.ts';
import { withNote } from '../../lib/wording.ts';
import { exchange } from './exchange.ts';
import { type Found, Holders, listHolders } from './holders.ts';
import type { Changes, ChangesQuery, Checkpoint, NewCheckpoint, Omissions, Restored } from './model.ts';
import { treePath } from './paths.ts';
import type { HistorySettings } from './settings.ts';
import type { StoreClient } from './store-thread.ts';
import { Stores } from './stores.ts';

declare module '../../kernel/events.ts' {
  interface EventMap {
    'checkpoint.saved': [Workspace];
  }
}

/** A scan may send this many times the store's limit, because the store compresses and deduplicates what it gets. */
const SENT_PER_STORED_BYTE = 20;
/** The scan before a restore is not held to the limit, so it may send this much however small the limit is. */
const LEAST_SENT_TO_RESTORE = 2 ** 30;

const HOLDERS_UNKNOWN =
  'This workspace has run since before an upgrade, and cannot tell which processes hold its files. Stop any database in it, then restore without stop_processes.';

const scanAnswer = z.object({ root: z.string().regex(/^[0-9a-f]{64}$/) });
const restoreAnswer = z.object({
  problems: z.array(z.string().transform((text) => text.slice(0, 500))).max(MAX_LISTED_PROBLEMS),
  problemCount: z.int().min(0),
});

export interface RestoreRequest {
  checkpoint: string;
  paths?: string[];
  /** Ends the processes that hold files which the restore replaces. */
  stopProcesses?: boolean;
  author?: string;
  signal?: AbortSignal;
}

export interface ScanOptions {
  signal?: AbortSignal;
  /** Fails rather than wake a workspace that has stopped. */
  staysAsleep?: boolean;
  /** This scan ends a burst, so the scanner need not wait for more work. */
  isLast?: boolean;
  /** How long the scanner stays ready for the next scan, if longer than usual. */
  lingerMs?: number;
  /** Stores what it finds even past the limit, so that a full store prevents no restore. */
  mayOverdraw?: boolean;
}

interface Dependencies {
  settings: HistorySettings;
  log: Logger;
  database: Database;
  events: Events;
}

class StaleCache extends Error {}

/** Checkpoints, changes and restores. The caller must have checked access to the workspace. */
export class History {
  private readonly stores: Stores;
  private readonly holders = new Holders();
  private readonly scans = new Mutex();
  private readonly restores = new Mutex();
  private readonly closing = new AbortController();

  constructor(private readonly deps: Dependencies) {
    this.stores = new Stores(deps);
    setMaxListeners(0, this.closing.signal);
  }

  create(
    workspace: Workspace,
    details: NewCheckpoint,
    options: ScanOptions = {},
  ): Promise<Checkpoint & { leftOut: Omissions }> {
    return this.exclusively(workspace, async (store) => {
      const scanned = await this.scan(workspace, store, options);
      const { root, ...checkpoint } = await store('add', workspace.id, scanned, details);
      this.deps.events.emit('checkpoint.saved', workspace);
      return { ...checkpoint, leftOut: await store('omissions', root) };
    });
  }

  /** Records an empty checkpoint without scanning, because the workspace may have changed since it was found empty. */
  async createEmpty(workspace: Workspace, mode: number, details: NewCheckpoint): Promise<void> {
    await this.exclusively(workspace, (store) => store('addEmpty', workspace.id, mode, details));
    this.deps.events.emit('checkpoint.saved', workspace);
  }

  list(
    { id }: Workspace,
    offset: number,
    limit: number,
  ): Promise<{ checkpoints: Checkpoint[]; total: number; storedBytes: number }> {
    return this.stores.use(id, (store) => store('list', id, offset, limit));
  }

  /** Without `to`, compares with the files as they are now. Comparing two checkpoints does not wake the workspace. */
  changes(
    workspace: Workspace,
    { from, to, ...query }: ChangesQuery & { from?: string; to?: string },
    options: Pick<ScanOptions, 'signal' | 'staysAsleep'> = {},
  ): Promise<Changes> {
    const path = treePath(query.path ?? '.');
    return this.stores.use(workspace.id, async (store) => {
      const { root, ...start } = await store('find', workspace.id, from);
      const end =
        to === undefined
          ? await this.exclusively(workspace, () => this.scan(workspace, store, options))
          : (await store('find', workspace.id, to)).root;
      return { from: start, ...(await store('changes', root, end, { ...query, path })) };
    });
  }

  restore(workspace: Workspace, request: RestoreRequest): Promise<Restored> {
    const { checkpoint, paths = ['.'], author, signal } = request;
    const chosen = paths.map(treePath);
    const restoring = this.exclusively(workspace, async (store) => {
      const { id, root } = await store('find', workspace.id, checkpoint);
      const plan = async (): Promise<{ now: string; running?: Found[] }> => {
        const now = await this.scan(workspace, store, { signal, mayOverdraw: true });
        await store('planRestore', workspace.id, now, root, chosen);
        return {
          now,
          running: await this.holders.find(workspace, (held) => store('replacedAmong', workspace.id, held)),
        };
      };
      const first = await plan();
      const stopped = request.stopProcesses ? first.running : [];
      if (!stopped) throw new BerthError('E_UNSUPPORTED', `${HOLDERS_UNKNOWN} Nothing was changed.`);
      if (stopped.length > 0) await this.holders.stop(workspace, stopped);
      // Programs write as they end, so the plan is made again.
      const { now, running } = stopped.length > 0 ? await plan() : first;
      this.holders.noteLeftRunning(workspace, running ?? []);
      const undo = await store('add', workspace.id, now, {
        kind: 'undo',
        label: `Before restoring ${id}`,
        author,
        target: id,
      });
      this.deps.events.emit('checkpoint.saved', workspace);
      const outcome = await this.carryOut(workspace, store, signal).catch((thrown) => {
        const { code, message } = explainError(thrown, this.deps.log);
        throw new BerthError(
          code,
          `The restore stopped half-way: ${message} Restoring ${id} again finishes it; restoring ${undo.id} takes it back.`,
        );
      });
      const heldBy = [...listHolders(running ?? [], false), ...listHolders(stopped, true)];
      const restored = { id, undoId: undo.id, ...outcome, heldBy, leftOut: await store('omissions', root) };
      return withNote(restored, running ? undefined : HOLDERS_UNKNOWN);
    });
    void this.restores.run(workspace.id, () => restoring.catch(() => {}));
    return restoring;
  }

  /** Settles when the restores that were asked for so far are over. */
  restoring({ id }: Workspace): Promise<unknown> | undefined {
    return this.restores.pending(id);
  }

  /** Copies another workspace's files into a new one, which then shares its store. */
  async fill(workspace: Workspace, source: Workspace, checkpoint?: string, signal?: AbortSignal): Promise<void> {
    await this.stores.use(source.id, async (store) => {
      const root =
        checkpoint === undefined
          ? await this.exclusively(source, () => this.scan(source, store, { signal }))
          : (await store('find', source.id, checkpoint)).root;
      this.stores.share(workspace.id, source.id);
      await this.exclusively(workspace, async () => {
        await store('add', workspace.id, root, { kind: 'origin', label: `Forked from ${source.name}` });
        await store('planRestore', workspace.id, await this.scan(workspace, store, { signal }), root, ['']);
        const { problems } = await this.carryOut(workspace, store, signal);
        if (problems[0]) throw new BerthError('E_CONFLICT', `The files could not all be copied: ${problems[0]}`);
      });
    });
  }

  /** Takes the first checkpoint of a workspace that began as a copy. A fork shares its source's store. */
  async begin(workspace: Workspace, source?: Workspace): Promise<void> {
    if (source) await this.stores.use(source.id, async () => this.stores.share(workspace.id, source.id));
    await this.create(workspace, { kind: 'origin', label: source ? `Forked from ${source.name}` : 'As prepared' });
  }

  remove({ id }: Workspace, checkpoint: string): Promise<void> {
    return this.stores.use(id, (store) => store('remove', id, checkpoint), true);
  }

  purge(workspaceId: string): Promise<void> {
    return this.stores.purge(workspaceId);
  }

  close(): Promise<void> {
    this.closing.abort();
    return this.stores.close();
  }

  /** A workspace does one scan or restore at a time, so that no checkpoint sees half of a restore. */
  private exclusively<Result>({ id }: Workspace, work: (store: StoreClient) => Promise<Result>): Promise<Result> {
    return this.stores.use(id, (store) => this.scans.run(id, () => work(store)));
  }

  /** Brings the store up to date with the workspace, and returns the hash of its tree. */
  private async scan(workspace: Workspace, store: StoreClient, options: ScanOptions, fresh = false): Promise<string> {
    const { signal, staysAsleep, isLast, lingerMs, mayOverdraw } = options;
    if (staysAsleep && !workspace.isLinked)
      throw new BerthError('E_WORKSPACE_UNAVAILABLE', 'The workspace has stopped.');
    const { BERTH_HISTORY_SKIP, BERTH_HISTORY_FILE_MB, BERTH_HISTORY_MB } = this.deps.settings;
    const rules = { skipFolders: BERTH_HISTORY_SKIP, maxFileBytes: BERTH_HISTORY_FILE_MB * 2 ** 20 };
    // Starts the store's thread while the workspace scans. If that fails, so do the calls below.
    store('isEmpty').catch(() => {});
    try {
      const { root } = await exchange(workspace, {
        request: { action: 'scan', rules, fresh },
        answer: scanAnswer,
        signals: [signal, this.closing.signal],
        isLast,
        lingerMs,
        maxBytes: Math.max(SENT_PER_STORED_BYTE * BERTH_HISTORY_MB * 2 ** 20, mayOverdraw ? LEAST_SENT_TO_RESTORE : 0),
        async receive(frames) {
          if (!(await store('receive', workspace.id, frames, mayOverdraw))) throw new StaleCache();
        },
      });
      if (await store('acceptScan', workspace.id, root)) return root;
    } catch (error) {
      if (!(error instanceof StaleCache)) throw error;
    }
    if (fresh) throw malformed('a tree with parts missing');
    return this.scan(workspace, store, options, true);
  }

  private async carryOut(
    workspace: Workspace,
    store: StoreClient,
    signal?: AbortSignal,
  ): Promise<Pick<Restored, 'written' | 'removed' | 'problems' | 'problemCount'>> {
    const answer = await exchange(workspace, {
      request: { action: 'restore' },
      answer: restoreAnswer,
      signals: [signal, this.closing.signal],
      maxBytes: 2 ** 20,
      supply: () => store('restoreBytes', workspace.id),
    });
    const plan = await store('endRestore', workspace.id);
    return {
      ...plan,
      problemCount: plan.problemCount + answer.problemCount,
      problems: [...plan.problems, ...answer.problems].slice(0, MAX_LISTED_PROBLEMS),
    };
  }
}
