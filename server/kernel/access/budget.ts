import { MB } from '../../lib/sizes.ts';
import type { DiskUse } from '../workspaces/disk-use.ts';
import type { Workspace } from '../workspaces/workspace.ts';

/** Processes that go on filling a workspace past this many times its budget are stopped. */
export const RUNAWAY_FACTOR = 2;

/** Says how a workspace is over its disk budget, if it is. One that was over is measured again first. */
export async function budgetProblem(disk: DiskUse, workspace: Workspace): Promise<string | undefined> {
  if (!disk.isOver(workspace)) return undefined;
  // If measuring fails the last figure stands, and the next poll reports the failure.
  await disk.measure(workspace).catch(() => {});
  if (!disk.isOver(workspace)) return undefined;
  const [held, budget] = [disk.bytesOf(workspace), disk.budgetOf(workspace)].map((bytes) =>
    Math.ceil((bytes ?? 0) / MB),
  );
  return `Workspace "${workspace.name}" holds ${held} MB, over its disk budget of ${budget} MB. File tools write nothing until delete_path or a command makes room, and processes are stopped if it grows past ${RUNAWAY_FACTOR} times the budget. The operator can raise limits.disk_mb.`;
}
