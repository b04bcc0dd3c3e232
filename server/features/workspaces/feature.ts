import type { Logger } from 'pino';
import type { Guard } from '../../kernel/access/guard.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { withoutMasking } from '../../kernel/http/endpoint.ts';
import { hasRole } from '../../kernel/identity/caller.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { DatabaseSync } from '../../kernel/store/database-sync.ts';
import type { DiskUse } from '../../kernel/workspaces/disk-use.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { MB } from '../../lib/sizes.ts';
import type { Handover } from '../handover/public.ts';
import { Creation } from './creation.ts';
import { workspaceEndpoints } from './endpoints.ts';
import { Lifecycle } from './lifecycle.ts';
import { Overview } from './overview.ts';
import type { Preparation } from './public.ts';
import type { WorkspacesSettings } from './settings.ts';
import { SetupSteps } from './setup.ts';
import { workspaceStep } from './step.ts';
import { describeTemplate, templatesFor } from './templates.ts';
import { createWorkspace } from './tools/create-workspace.ts';
import { deleteWorkspace } from './tools/delete-workspace.ts';
import { listWorkspaces } from './tools/list-workspaces.ts';
import { updateWorkspace } from './tools/update-workspace.ts';
import { Upkeep } from './upkeep.ts';

interface Dependencies {
  settings: WorkspacesSettings;
  log: Logger;
  audit: AuditLog;
  workspaces: Workspaces;
  disk: DiskUse;
  guard: Guard;
  events: Events;
  database: Database;
  databaseSync: DatabaseSync;
  handover: Handover;
}

export const workspacesFeature = defineFeature((deps: Dependencies) => {
  const { disk } = deps;
  const lifecycle = new Lifecycle(deps, disk);
  const upkeep = new Upkeep(deps, lifecycle, disk);
  const setupSteps = new SetupSteps();
  const creation = new Creation(deps, lifecycle, setupSteps);
  const preparation: Preparation = {
    use(offer): void {
      creation.offerPrepared = offer;
    },
    discard: (workspace) => lifecycle.discard(workspace),
  };
  const services = { lifecycle, creation, overview: new Overview(deps, disk) };
  const inMb = (bytes: number | undefined): number | undefined => bytes && Math.ceil(bytes / MB);
  return {
    provides: { setupSteps, preparation },
    tools: [
      listWorkspaces(deps, services),
      createWorkspace(deps, services),
      updateWorkspace(deps, services),
      deleteWorkspace(deps, services),
    ],
    endpoints: withoutMasking(workspaceEndpoints(deps, services)),
    steps: { limits: workspaceStep(deps, lifecycle, disk) },
    instructions({ member, scope }): string | undefined {
      const canCreate = hasRole(member, 'member') && !scope.workspaces && !scope.readOnly;
      const templates = templatesFor(member, deps.settings);
      if (!canCreate || templates.length === 0 || scope.groups?.includes('workspaces') === false) return undefined;
      return `Templates for create_workspace: ${templates.map(describeTemplate).join('; ')}.`;
    },
    describe(workspace): Record<string, unknown> {
      const record = deps.workspaces.records.find(workspace.id);
      const budgetMb = inMb(disk.budgetOf(workspace));
      return {
        disk: budgetMb && { usedMb: inMb(disk.bytesOf(workspace)), budgetMb },
        setupFailure: record?.setupFailure ?? undefined,
        expiresAt: record && new Date(record.expiresAt).toISOString(),
      };
    },
    start: () => upkeep.start(),
    async close(): Promise<void> {
      upkeep.close();

      await lifecycle.close();
    },
  };
});
