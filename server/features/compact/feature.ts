import type { Catalog } from '../../kernel/calls/catalog.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { compactTools } from './tools.ts';

interface Dependencies {
  catalog: Catalog;
}

export const compactFeature = defineFeature(({ catalog }: Dependencies) => ({ tools: compactTools(catalog) }));
