import type { Core } from '../../core.ts';
import type { WorkspaceServices } from '../../workspaces/services.ts';
import type { Tool } from '../tool.ts';
import { createWorkspace } from './create-workspace.ts';
import { deleteWorkspace } from './delete-workspace.ts';
import { listWorkspaces } from './list-workspaces.ts';

export function workspaceTools(core: Core, services: WorkspaceServices): Tool[] {
  return [listWorkspaces, createWorkspace, deleteWorkspace].map((declare) => declare(core, services));
}
