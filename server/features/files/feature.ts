import type { Guard } from '../../kernel/access/guard.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { fileEndpoints } from './endpoints.ts';
import { fileTools } from './tools/index.ts';

interface Dependencies {
  guard: Guard;
}

export const filesFeature = defineFeature((deps: Dependencies) => ({
  tools: fileTools,
  endpoints: fileEndpoints(deps),
}));
