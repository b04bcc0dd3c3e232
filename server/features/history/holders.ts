import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { fromByteString } from '../../../sandbox-image/protocol/history/tree.ts';
import type { OpenFiles } from '../../../sandbox-image/protocol/history.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { HeldPaths, Holder } from './model.ts';

const LISTED_HOLDERS = 20;
const LISTED_PATHS = 3;

/** A process, with the paths that it holds and a restore replaces, in their form in a tree. */
export type Found = Omit<Holder, 'stopped'>;

/** Finds and ends the processes that hold files which a restore replaces. */
export class Holders {
  /** Those that a restore left running. They still work from the old content, so the next restore names them too. */
  private readonly leftRunning = new WeakMap<Workspace, Map<string, string[]>>();

  constructor(private readonly inHome = false) {}

  /** Undefined if the workspace's daemon is too old to tell. */
  async find(
    workspace: Workspace,
    replacedAmong: (held: HeldPaths) => Promise<string[]>,
  ): Promise<Found[] | undefined> {
    const running = await openFilesOf(workspace, this.inHome);
    if (!running) return undefined;
    const earlier = this.leftRunning.get(workspace);
    const keys = new Set(running.map(keyOf));
    for (const key of earlier?.keys() ?? []) if (!keys.has(key)) earlier?.delete(key);
    const staleOf = (each: OpenFiles): string[] => [...each.deleted, ...(earlier?.get(keyOf(each)) ?? [])];
    const replaced = await replacedAmong({
      open: running.flatMap(({ open }) => open),
      stale: running.flatMap(staleOf),
    });
    const isReplaced = new Set(replaced);
    return running.flatMap((each) => {
      const paths = [...new Set([...each.open, ...staleOf(each)])].filter((path) => isReplaced.has(path));
      const { pid, program, processId } = each;
      return paths.length > 0 ? { pid, program, processId, paths: paths.slice(0, LISTED_PATHS) } : [];
    });
  }

  noteLeftRunning(workspace: Workspace, found: Found[]): void {
    const known = this.leftRunning.get(workspace) ?? new Map();
    for (const each of found) known.set(keyOf(each), each.paths);
    this.leftRunning.set(workspace, known);
  }
}

/** One entry stands for all of a command's processes that run the same program. */
export function listHolders(found: Found[], stopped: boolean): Holder[] {
  const listed = new Map<string, Holder>();
  for (const each of found) {
    const key = `${each.processId ?? each.pid} ${each.program}`;
    const paths = each.paths.map((path) => fromByteString(path).slice(0, 150));
    if (!listed.has(key)) listed.set(key, { ...each, paths, stopped });
  }
  return [...listed.values()].slice(0, LISTED_HOLDERS);
}

function keyOf({ pid, program, processId }: Omit<Found, 'paths'>): string {
  return `${pid} ${processId} ${program}`;
}

async function openFilesOf(workspace: Workspace, inHome: boolean): Promise<OpenFiles[] | undefined> {
  try {
    return (await workspace.call('history.openFiles', { inHome })).processes;
  } catch (error) {
    if (error instanceof BerthError && error.code === 'E_UNSUPPORTED') return undefined;
    throw error;
  }
}
