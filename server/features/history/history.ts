import type { Logger } from 'pino';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Events } from '../../kernel/events.ts';
import type { Database } from '../../kernel/store/database.ts';
import { CREDENTIAL_FILES } from '../../kernel/workspaces/credential-files.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { Mutex } from '../../lib/mutex.ts';
import { withNote } from '../../lib/wording.ts';
import type { KeptProcesses } from '../processes/public.ts';
import type { Changes, ChangesQuery, Checkpoint, Created, EmptyModes, NewCheckpoint, Restored } from './model.ts';
import { treePath } from './paths.ts';
import { type RestoreRequest, Restorer } from './restorer.ts';
import { Scanner, type ScanOptions } from './scanner.ts';
import type { HistorySettings } from './settings.ts';
import type { StoreClient } from './store-thread.ts';
import { Stores } from './stores.ts';

declare module '../../kernel/events.ts' {
  interface EventMap {
    'checkpoint.saved': [Workspace];
  }
}

interface Dependencies {
  settings: HistorySettings;
  log: Logger;
  database: Database;
  events: Events;
  keptProcesses: KeptProcesses;
}

/** Checkpoints, changes and restores. The caller must have checked access to the workspace. */
export class History {
  private readonly stores: Stores;
  private readonly scanner: Scanner;
  private readonly restorer: Restorer;
  private readonly scans = new Mutex();
  private readonly restores = new Mutex();

  constructor(private readonly deps: Dependencies) {
    this.stores = new Stores(deps);
    this.scanner = new Scanner(deps);
    this.restorer = new Restorer(deps, this.scanner);
  }

  create(
    workspace: Workspace,
    details: NewCheckpoint,
    options: ScanOptions & { whole?: boolean } = {},
  ): Promise<Created> {
    return this.exclusively(workspace, async (store) => {
      const isAsked = details.kind === 'manual';
      const { trees: scanned, homeProblem } = await this.scanner.scanAll(workspace, store, { ...options, isAsked });
      const { trees, ...checkpoint } = await store('add', workspace.id, scanned, details);
      this.deps.events.emit('checkpoint.saved', workspace);
      const leftOut = await store('omissions', trees.whole ?? trees.files);
      return withNote({ ...checkpoint, leftOut }, homeProblem && `The home folder is not covered. ${homeProblem}`);
    });
  }

  /** Stores the files as they are, without a checkpoint. */
  async scanAhead(workspace: Workspace, options: ScanOptions): Promise<void> {
    await this.exclusively(workspace, (store) => this.scanner.scan(workspace, store, {}, options));
  }

  /** Records an empty checkpoint without scanning, because the workspace may have changed since it was found empty. */
  async createEmpty(workspace: Workspace, modes: EmptyModes, details: NewCheckpoint): Promise<void> {
    await this.exclusively(workspace, (store) => store('addEmpty', workspace.id, modes, details));
    this.deps.events.emit('checkpoint.saved', workspace);
  }

  list(
    { id }: Workspace,
    offset: number,
    limit: number,
  ): Promise<{ checkpoints: Checkpoint[]; total: number; storedBytes: number }> {
    return this.stores.use(id, (store) => store('list', id, offset, limit));
  }

  /**
   * Without `to`, compares with the files as they are now. Comparing two checkpoints does not wake the workspace.
   * Dependencies are compared only where `path` leads into them, and the home folder never.
   */
  changes(
    workspace: Workspace,
    { from, to, ...query }: ChangesQuery & { from?: string; to?: string },
    options: Pick<ScanOptions, 'signal' | 'staysAsleep'> = {},
  ): Promise<Changes> {
    const path = treePath(query.path ?? '.');
    return this.stores.use(workspace.id, async (store) => {
      const { trees, ...start } = await store('find', workspace.id, from);
      const end = to === undefined ? undefined : await store('find', workspace.id, to);
      const whole = start.whole && (end?.whole ?? true) && (await store('leavesOut', trees.files, path));
      const tree = whole ? 'whole' : 'files';
      const after =
        end?.trees[tree] ??
        (await this.exclusively(workspace, () => this.scanner.scan(workspace, store, { whole }, options))).root;
      return { from: start, ...(await store('changes', trees[tree] ?? trees.files, after, { ...query, path })) };
    });
  }

  restore(workspace: Workspace, request: RestoreRequest): Promise<Restored> {
    const restoring = this.exclusively(workspace, (store) => this.restorer.restore(workspace, store, request));
    void this.restores.run(workspace.id, () => restoring.catch(() => {}));
    return restoring;
  }

  /** Settles when the restores that were asked for so far are over. */
  restoring({ id }: Workspace): Promise<unknown> | undefined {
    return this.restores.pending(id);
  }

  /** Gives a new workspace another's checkpoint, less the logins in its home folder. They then share a store. */
  fill(workspace: Workspace, source: Workspace, name: string, signal?: AbortSignal): Promise<Checkpoint> {
    const { scanner } = this;
    return this.stores.use(source.id, async (store) => {
      const { trees, ...checkpoint } = await store('find', source.id, name);
      const { whole } = checkpoint;
      const copy = async (target: string, inHome: boolean): Promise<void> => {
        const { root: now } = await scanner.scan(workspace, store, { whole, inHome }, { signal });
        await store('planRestore', workspace.id, { now, target, paths: [''], spared: inHome ? CREDENTIAL_FILES : [] });
        const { problems } = await scanner.carryOut(workspace, store, { key: workspace.id, inHome, signal });
        if (problems[0]) throw new BerthError('E_CONFLICT', `The files could not all be copied: ${problems[0]}`);
      };
      this.stores.share(workspace.id, source.id);
      await this.exclusively(workspace, async () => {
        await copy(trees.whole ?? trees.files, false);
        if (trees.home) await copy(trees.home, true);
        // Its home is scanned, because the source's tree holds the logins.
        const { root: home } = await scanner.scan(workspace, store, { inHome: true }, { signal, mayOverdraw: true });
        await store(
          'add',
          workspace.id,
          { files: trees.files, home },
          { kind: 'origin', label: `Forked from ${source.name}` },
        );
      });
      return checkpoint;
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
    this.scanner.close();
    return this.stores.close();
  }

  /** A workspace does one scan or restore at a time, so that no checkpoint sees half of a restore. */
  private exclusively<Result>({ id }: Workspace, work: (store: StoreClient) => Promise<Result>): Promise<Result> {
    return this.stores.use(id, (store) => this.scans.run(id, () => work(store)));
  }
}
