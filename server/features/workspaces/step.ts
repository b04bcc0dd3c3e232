import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { type CallStep, withNotice } from '../../kernel/calls/call.ts';
import type { DiskUse } from '../../kernel/workspaces/disk-use.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { MB } from '../../lib/sizes.ts';
import { MINUTE_MS } from '../../lib/time.ts';
import type { Lifecycle } from './lifecycle.ts';
import { RUNAWAY_FACTOR } from './upkeep.ts';

/** Commands are not among these, since they are the way to make room. */
const TOOLS_THAT_FILL = new Set([
  'write_text_file',
  'edit_text_file',
  'apply_patch',
  'request_upload',
  'notion_export',
]);
const EXPIRY_WARNING_MS = 10 * MINUTE_MS;

interface Dependencies {
  workspaces: Workspaces;
}

/** Keeps calls out of a workspace that is being made, applies the disk budget, and warns of a near expiry. */
export function workspaceStep({ workspaces }: Dependencies, lifecycle: Lifecycle, disk: DiskUse): CallStep {
  async function isStillOver(workspace: Workspace): Promise<boolean> {
    // If measuring fails the last figure stands, and the next poll reports the failure.
    await disk.measure(workspace).catch(() => {});
    return disk.isOver(workspace);
  }

  function overBudget(workspace: Workspace): string {
    const [held, budget] = [disk.bytesOf(workspace), disk.budgetOf(workspace)].map((bytes) =>
      Math.ceil((bytes ?? 0) / MB),
    );
    return `Workspace "${workspace.name}" holds ${held} MB, over its disk budget of ${budget} MB. File tools write nothing until delete_path or a command makes room, and processes are stopped if it grows past ${RUNAWAY_FACTOR} times the budget. The operator can raise limits.disk_mb.`;
  }

  function nearExpiry({ id, definition }: Workspace): string | undefined {
    const record = definition.disposable ? workspaces.records.find(id) : undefined;
    if (record?.state !== 'ready') return undefined;
    const leftMs = record.expiresAt - Date.now();
    if (leftMs > Math.min(EXPIRY_WARNING_MS, (record.expiresAt - record.createdAt) / 4)) return undefined;
    return `This workspace expires at ${new Date(record.expiresAt).toISOString()}. A person can extend it.`;
  }

  return async ({ workspace, tool }, next) => {
    if (!workspace) return next();
    lifecycle.requireCreated(workspace);
    if (disk.isOver(workspace) && TOOLS_THAT_FILL.has(tool.name) && (await isStillOver(workspace)))
      throw new BerthError('E_NO_SPACE', overBudget(workspace));
    let result = await next();
    if (!tool.annotations.readOnlyHint && disk.isOver(workspace) && (await isStillOver(workspace)))
      result = withNotice(result, overBudget(workspace));
    const warning = nearExpiry(workspace);
    return warning ? withNotice(result, warning) : result;
  };
}
