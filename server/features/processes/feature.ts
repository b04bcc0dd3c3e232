import type { Guard } from '../../kernel/access/guard.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { processEndpoints } from './endpoints.ts';
import { registerLogRoute } from './log-route.ts';
import { processTools } from './tools/index.ts';

interface Dependencies {
  masking: Masking;
  workspaces: Workspaces;
  guard: Guard;
}

export const processesFeature = defineFeature((deps: Dependencies) => ({
  tools: processTools,
  endpoints: processEndpoints(deps),
  routes: (app) => registerLogRoute(app, deps),
}));
