import { defineFeature } from '../../kernel/feature.ts';
import type { Masks } from '../../kernel/masking/masking.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { fileEndpoints } from './endpoints.ts';
import { fileTools } from './tools/index.ts';

interface Dependencies {
  masks: Masks;
  workspaces: Workspaces;
}

export const filesFeature = defineFeature((deps: Dependencies) => ({
  tools: fileTools,
  endpoints: fileEndpoints(deps),
}));
