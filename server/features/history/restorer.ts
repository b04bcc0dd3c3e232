import type { Logger } from 'pino';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { MAX_LISTED_PROBLEMS } from '../../../sandbox-image/protocol/history/frames.ts';
import type { Events } from '../../kernel/events.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { explainError } from '../../lib/explain-error.ts';
import { withNote } from '../../lib/wording.ts';
import type { KeptProcesses } from '../processes/public.ts';
import { type Found, Holders, listHolders } from './holders.ts';
import type { Restored, StoredCheckpoint, Trees } from './model.ts';
import { homeTreePath, isHomePath, treePath } from './paths.ts';
import type { Outcome, Scanner } from './scanner.ts';
import type { StoreClient } from './store-thread.ts';

const HOLDERS_UNKNOWN =
  'This workspace has run since before an upgrade, and cannot tell which processes hold its files. Stop any database in it, then restore without stop_processes.';

export interface RestoreRequest {
  checkpoint: string;
  paths?: string[];
  /** Restores the home folder too, or of it the `paths` that begin with `~`. */
  home?: boolean;
  /** Ends the processes that hold files which the restore replaces. */
  stopProcesses?: boolean;
  author?: string;
  signal?: AbortSignal;
}

interface Dependencies {
  log: Logger;
  events: Events;
  keptProcesses: KeptProcesses;
}

/** The workspace's folder or the home folder, and what is chosen of it. */
interface Part {
  /** Names its plan in the store. */
  key: string;
  inHome: boolean;
  paths: string[];
  holders: Holders;
}

interface Job {
  workspace: Workspace;
  store: StoreClient;
  target: StoredCheckpoint;
  parts: Part[];
  signal?: AbortSignal;
}

interface Planned {
  now: Trees;
  /** The processes that hold files of each part. Undefined if the workspace's daemon is too old to tell. */
  held?: Map<Part, Found[]>;
}

/** Carries a restore through: the plan, the processes in its way, the checkpoint that undoes it, and the writing. */
export class Restorer {
  private readonly holders = { files: new Holders(), home: new Holders(true) };

  constructor(
    private readonly deps: Dependencies,
    private readonly scanner: Scanner,
  ) {}

  async restore(workspace: Workspace, store: StoreClient, request: RestoreRequest): Promise<Restored> {
    const { author, signal, stopProcesses } = request;
    const parts = this.partsOf(workspace, request);
    const target = await store('find', workspace.id, request.checkpoint);
    const { id, trees } = target;
    if (request.home && !target.home) {
      throw new BerthError(
        'E_NOT_FOUND',
        `Checkpoint ${id} does not cover the home folder. Restore it without home, or choose another. Nothing was changed.`,
      );
    }
    const job = { workspace, store, target, parts, signal };
    // The first plan refuses a bad request before anything is stopped.
    const first = await this.plan(job);
    if (stopProcesses && !first.held) throw new BerthError('E_UNSUPPORTED', `${HOLDERS_UNKNOWN} Nothing was changed.`);

    return this.deps.keptProcesses.around(workspace, async (restarted) => {
      // Programs write as they end, so the plan is made again after each stop.
      const second = restarted.length > 0 ? await this.plan(job) : first;
      const stopped = stopProcesses ? allHolders(second) : [];
      if (stopped.length > 0) await workspace.call('history.stopHolders', { pids: stopped.map(({ pid }) => pid) });
      const last = stopped.length > 0 ? await this.plan(job) : second;
      for (const [part, found] of last.held ?? []) part.holders.noteLeftRunning(workspace, found);
      const details = { kind: 'undo', label: `Before restoring ${id}`, author, target: id } as const;
      const undo = await store('add', workspace.id, last.now, details);
      this.deps.events.emit('checkpoint.saved', workspace);
      const outcome = await this.carryOut(job).catch((thrown) => {
        const { code, message } = explainError(thrown, this.deps.log);
        throw new BerthError(
          code,
          `The restore stopped half-way: ${message} Restoring ${id} again finishes it; restoring ${undo.id} takes it back.`,
        );
      });
      const restored: Restored = {
        id,
        undoId: undo.id,
        ...outcome,
        heldBy: [...listHolders(allHolders(last), false), ...listHolders(stopped, true)],
        restarted,
        home: request.home ? 'restored' : compareHomes(last.now, trees),
        leftOut: await store('omissions', trees.whole ?? trees.files),
      };
      return withNote(restored, last.held ? undefined : HOLDERS_UNKNOWN);
    });
  }

  private partsOf({ id }: Workspace, { paths = ['.'], home }: RestoreRequest): Part[] {
    const inHome = home ? paths.filter(isHomePath) : [];
    const inFiles = paths.filter((path) => !inHome.includes(path));
    const parts: Part[] = [];
    if (inFiles.length > 0)
      parts.push({ key: id, inHome: false, paths: inFiles.map(treePath), holders: this.holders.files });
    if (home) {
      const chosen = inHome.length > 0 ? inHome.map(homeTreePath) : [''];
      parts.push({ key: `${id}/home`, inHome: true, paths: chosen, holders: this.holders.home });
    }
    return parts;
  }

  /** The workspace is scanned as the checkpoint was, so that the undo checkpoint holds all that is replaced. */
  private async plan({ workspace, store, target, parts, signal }: Job): Promise<Planned> {
    const needsHome = parts.some(({ inHome }) => inHome);
    const options = { signal, mayOverdraw: true, whole: target.whole, needsHome };
    const { trees: now } = await this.scanner.scanAll(workspace, store, options);
    const held = new Map<Part, Found[]>();
    for (const part of parts) {
      const { key, inHome, paths, holders } = part;
      await store('planRestore', key, { now: treeOf(now, inHome), target: treeOf(target.trees, inHome), paths });
      const found = await holders.find(workspace, (candidates) => store('replacedAmong', key, candidates));
      if (!found) return { now };
      held.set(part, found);
    }
    return { now, held };
  }

  private async carryOut({ workspace, store, parts, signal }: Job): Promise<Outcome> {
    const total: Outcome = { written: 0, removed: 0, problemCount: 0, problems: [] };
    for (const { key, inHome } of parts) {
      const outcome = await this.scanner.carryOut(workspace, store, { key, inHome, signal });
      for (const count of ['written', 'removed', 'problemCount'] as const) total[count] += outcome[count];
      total.problems = [...total.problems, ...outcome.problems].slice(0, MAX_LISTED_PROBLEMS);
    }
    return total;
  }
}

function treeOf({ files, whole, home }: Trees, inHome: boolean): string {
  return inHome ? (home as string) : (whole ?? files);
}

/** Paths in the home folder are not named, because viewers see results. */
function allHolders({ held }: Planned): Found[] {
  return [...(held ?? [])].flatMap(([{ inHome }, found]) =>
    inHome ? found.map((each) => ({ ...each, paths: ['~'] })) : found,
  );
}

function compareHomes(now: Trees, target: Trees): Restored['home'] {
  if (!now.home || !target.home) return 'unknown';
  return now.home === target.home ? 'same' : 'differs';
}
