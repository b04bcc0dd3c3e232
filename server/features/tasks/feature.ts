import type { Guard } from '../../kernel/access/guard.ts';
import type { Catalog } from '../../kernel/calls/catalog.ts';
import type { Tasks } from '../../kernel/calls/tasks.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Credentials } from '../../kernel/identity/credentials.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { taskTools } from './tools.ts';

interface Dependencies {
  credentials: Credentials;
  workspaces: Workspaces;
  guard: Guard;
  catalog: Catalog;
  tasks: Tasks;
}

export const tasksFeature = defineFeature((deps: Dependencies) => ({ tools: taskTools(deps) }));
