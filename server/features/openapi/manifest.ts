import type { FeatureManifest } from '../../kernel/feature.ts';

export const openapiManifest = {
  load: async () => (await import('./feature.ts')).openapiFeature,
} satisfies FeatureManifest;
