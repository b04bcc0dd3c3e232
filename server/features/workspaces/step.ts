import { budgetProblem } from '../../kernel/access/budget.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import { type CallStep, withNotice } from '../../kernel/calls/call.ts';
import type { DiskUse } from '../../kernel/workspaces/disk-use.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { MINUTE_MS } from '../../lib/time.ts';
import type { Lifecycle } from './lifecycle.ts';

const EXPIRY_WARNING_MS = 10 * MINUTE_MS;

interface Dependencies {
  workspaces: Workspaces;
  guard: Guard;
}

/** Keeps calls out of a workspace that is being made, applies the disk budget, and warns of a near expiry. */
export function workspaceStep({ workspaces, guard }: Dependencies, lifecycle: Lifecycle, disk: DiskUse): CallStep {
  function nearExpiry({ id, definition }: Workspace): string | undefined {
    const record = definition.disposable ? workspaces.records.find(id) : undefined;
    if (record?.state !== 'ready') return undefined;
    const leftMs = record.expiresAt - Date.now();
    if (leftMs > Math.min(EXPIRY_WARNING_MS, (record.expiresAt - record.createdAt) / 4)) return undefined;
    return `This workspace expires at ${new Date(record.expiresAt).toISOString()}, unless a command runs then. update_workspace with ttl_minutes extends it.`;
  }

  return async ({ workspace, tool }, next) => {
    if (!workspace) return next();
    lifecycle.requireCreated(workspace);
    if (tool.fillsDisk) await guard.requireRoom(workspace);
    let result = await next();
    const incident = workspaces.runtime.takeIncident?.(workspace.id);
    if (incident) result = withNotice(result, `${incident} Its processes ended then.`);
    const problem = !tool.annotations.readOnlyHint && (await budgetProblem(disk, workspace));
    if (problem) result = withNotice(result, problem);
    const warning = nearExpiry(workspace);
    return warning ? withNotice(result, warning) : result;
  };
}
