import { BerthError, messageOf } from '../../../sandbox-image/protocol/errors.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { Mutex } from '../../lib/mutex.ts';
import type { History } from './history.ts';
import type { Checkpoint, Restored } from './model.ts';

const SEARCHED_CHECKPOINTS = 500;

interface Dependencies {
  workspaces: Workspaces;
  audit: AuditLog;
}

interface Rebuilt {
  /** Absent if the workspace had no checkpoint, and is now empty. */
  from?: Checkpoint;
  restored?: Restored;
}

/** Brings back a workspace whose machine is lost, from the history that the server holds. */
export class Rebuilder {
  private readonly mutex = new Mutex();

  constructor(
    private readonly deps: Dependencies,
    private readonly history: History,
  ) {}

  rebuild(workspace: Workspace, author: string): Promise<Rebuilt> {
    return this.mutex.run(workspace.id, async () => {
      const { storage } = this.deps.workspaces.runtime;
      if (!storage.setAside || (await answers(workspace))) {
        throw new BerthError(
          'E_CONFLICT',
          `Workspace "${workspace.name}" has not lost its disk, so nothing was changed. To go back to a checkpoint, restore it.`,
        );
      }
      // An `undo` checkpoint holds what a restore replaced, which after a rebuild is nothing.
      const { checkpoints } = await this.history.list(workspace, 0, SEARCHED_CHECKPOINTS);
      const from = checkpoints.find(({ kind }) => kind !== 'undo');
      await storage.setAside(workspace.id);
      this.deps.audit.record({
        event: 'workspace.rebuilt',
        member: author,
        workspace: workspace.name,
        detail: from?.id,
      });
      if (!from) return {};
      try {
        return {
          from,
          restored: await this.history.restore(workspace, { checkpoint: from.id, home: from.home, author }),
        };
      } catch (error) {
        throw new BerthError(
          'E_WORKSPACE_UNAVAILABLE',
          `The old disk is set aside, but the files are not back: ${messageOf(error)} Once the workspace starts, restore checkpoint ${from.id}.`,
        );
      }
    });
  }
}

/** A workspace that is only slow is not given up. */
async function answers(workspace: Workspace): Promise<boolean> {
  try {
    await workspace.call('processes.list', {});
    return true;
  } catch (error) {
    if (error instanceof BerthError && error.code === 'E_WORKSPACE_UNAVAILABLE') return false;
    throw error;
  }
}
