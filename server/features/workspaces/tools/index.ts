import type { Core } from '../../../app/kernel.ts';
import type { Tool } from '../../../kernel/tools/tool.ts';
import type { WorkspaceServices } from '../services.ts';
import { createWorkspace } from './create-workspace.ts';
import { deleteWorkspace } from './delete-workspace.ts';
import { listWorkspaces } from './list-workspaces.ts';

export function workspaceTools(core: Core, services: WorkspaceServices): Tool[] {
  return [listWorkspaces, createWorkspace, deleteWorkspace].map((declare) => declare(core, services));
}
