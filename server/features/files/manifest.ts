import type { FeatureManifest } from '../../kernel/feature.ts';

export const filesManifest = {
  load: async () => (await import('./feature.ts')).filesFeature,
} satisfies FeatureManifest;
