import { defineFeature } from '../../kernel/feature.ts';
import type { Masks } from '../../kernel/masking/masking.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { processEndpoints } from './endpoints.ts';
import { processTools } from './tools/index.ts';

interface Dependencies {
  masks: Masks;
  workspaces: Workspaces;
}

export const processesFeature = defineFeature((deps: Dependencies) => ({
  tools: processTools,
  endpoints: processEndpoints(deps),
}));
