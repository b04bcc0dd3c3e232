import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { processState } from '../../../sandbox-image/protocol/processes.ts';
import { isAwake } from '../../kernel/workspaces/awake.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import type { Feed } from './feed.ts';

const CHECK_EVERY_MS = 2000;

/**
 * Finds out how commands ended that outlasted their calls. It asks only while someone reads the feed, and never starts a
 * stopped workspace.
 */
export class Follower {
  private readonly nextCheckAt = new WeakMap<Feed, number>();

  constructor(private readonly workspaces: Workspaces) {}

  /** Returns the function that stops following. */
  follow(workspace: Workspace, feed: Feed): () => void {
    const check = (): void => void this.checkIfDue(workspace, feed);
    const timer = setInterval(check, CHECK_EVERY_MS / 2);
    check();
    return () => clearInterval(timer);
  }

  private async checkIfDue(workspace: Workspace, feed: Feed): Promise<void> {
    if (Date.now() < (this.nextCheckAt.get(feed) ?? 0) || feed.followed().length === 0) return;
    this.nextCheckAt.set(feed, Infinity);
    // A workspace that does not answer is asked again at the next check.
    await this.check(workspace, feed).catch(() => {});
    this.nextCheckAt.set(feed, Date.now() + CHECK_EVERY_MS);
  }

  private async check(workspace: Workspace, feed: Feed): Promise<void> {
    const followed = feed.followed();
    if (!(await isAwake(this.workspaces, workspace))) {
      for (const [callId, process] of followed) feed.updateProcess(callId, { ...process, status: 'unknown' }, false);
      return;
    }
    const { processes } = await workspace.call('processes.list', {});
    for (const [callId, process] of followed) {
      const { id } = process;
      let found: unknown = processes.find((each) => each.id === id);
      // The list has only the latest of those that ended.
      if (!found && !workspace.isLinked) return;
      found ??= await workspace.call('processes.read', { id, maxBytes: 1, screen: false }).catch(unlessForgotten);
      const state = processState.safeParse(found).data ?? { ...process, status: 'unknown' as const };
      feed.updateProcess(callId, state, state.status !== 'running');
    }
  }
}

function unlessForgotten(error: unknown): void {
  if (!(error instanceof BerthError && error.code === 'E_NOT_FOUND')) throw error;
}
