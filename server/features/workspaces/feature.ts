import type { Core } from '../../app/kernel.ts';
import type { Feature } from '../../kernel/feature.ts';
import { hasRole } from '../../kernel/identity/caller.ts';
import { DiskUse } from '../../kernel/workspaces/disk-use.ts';
import { Creation } from './creation.ts';
import { workspaceEndpoints } from './endpoints.ts';
import { Lifecycle } from './lifecycle.ts';
import { MB } from './limits.ts';
import { Overview } from './overview.ts';
import { workspaceStep } from './step.ts';
import { describeTemplate, templatesFor } from './templates.ts';
import { workspaceTools } from './tools/index.ts';
import { Upkeep } from './upkeep.ts';

export function workspacesFeature(core: Core): Feature {
  const disk = new DiskUse(core);
  const lifecycle = new Lifecycle(core, disk);
  const upkeep = new Upkeep(core, lifecycle, disk);
  const services = { lifecycle, creation: new Creation(core, lifecycle), overview: new Overview(core, disk) };
  const inMb = (bytes: number | undefined): number | undefined => bytes && Math.ceil(bytes / MB);
  return {
    tools: workspaceTools(core, services),
    endpoints: workspaceEndpoints(core, services),
    step: workspaceStep(core, lifecycle, disk),
    instructions({ member, scope }): string | undefined {
      const canCreate = hasRole(member, 'member') && !scope.workspaces && !scope.readOnly;
      const templates = templatesFor(member, core.settings);
      if (!canCreate || templates.length === 0 || scope.groups?.includes('workspaces') === false) return undefined;
      return `Templates for create_workspace: ${templates.map(describeTemplate).join('; ')}.`;
    },
    describe(workspace): Record<string, unknown> {
      const record = core.workspaces.records.find(workspace.id);
      const budgetMb = inMb(disk.budgetOf(workspace));
      return {
        disk: budgetMb && { usedMb: inMb(disk.bytesOf(workspace)), budgetMb },
        expiresAt: record && new Date(record.expiresAt).toISOString(),
      };
    },
    start: () => upkeep.start(),
    async close(): Promise<void> {
      upkeep.close();
      disk.close();
      await lifecycle.close();
    },
  };
}
