import type { FeatureManifest } from '../../kernel/feature.ts';

export const compactManifest = {
  load: async () => (await import('./feature.ts')).compactFeature,
} satisfies FeatureManifest;
