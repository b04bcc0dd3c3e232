import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { flag } from '../../lib/settings/values.ts';
import type { Workspace } from './workspace.ts';
import type { Workspaces } from './workspaces.ts';

/** For an endpoint that a page reads again and again, which must not undo a stop. */
export const wakeInput = {
  wake: flag.default(true).describe('With `false`, a stopped workspace is not started, and the request fails.'),
};

/** Whether it can be asked something without being started. */
export async function isAwake({ runtime }: Workspaces, workspace: Workspace): Promise<boolean> {
  const askedAt = Date.now();
  const isRunning = workspace.isLinked || (await runtime.running()).includes(workspace.id);
  return isRunning && !workspace.hasStoppedSince(askedAt);
}

export async function requireAwake(workspaces: Workspaces, workspace: Workspace): Promise<void> {
  if (await isAwake(workspaces, workspace)) return;
  throw new BerthError(
    'E_WORKSPACE_UNAVAILABLE',
    `Workspace "${workspace.name}" is stopped. Leave out wake=false to start it.`,
  );
}
