import { defineTools } from '../../../kernel/tools/tool.ts';
import type { Workspaces } from '../../../kernel/workspaces/workspaces.ts';
import type { WorkspaceServices } from '../services.ts';
import type { WorkspacesSettings } from '../settings.ts';
import { createWorkspace } from './create-workspace.ts';
import { deleteWorkspace } from './delete-workspace.ts';
import { listWorkspaces } from './list-workspaces.ts';

interface Dependencies {
  settings: WorkspacesSettings;
  workspaces: Workspaces;
}

export const workspaceTools = defineTools((deps: Dependencies, services: WorkspaceServices) =>
  [listWorkspaces, createWorkspace, deleteWorkspace].map((declare) => declare(deps, services)),
);
