import type { Guard } from '../../kernel/access/guard.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { fileEndpoints } from './endpoints.ts';
import { fileTools } from './tools/index.ts';

interface Dependencies {
  workspaces: Workspaces;
  guard: Guard;
}

export const filesFeature = defineFeature((deps: Dependencies) => ({
  tools: fileTools,
  endpoints: fileEndpoints(deps),
}));
