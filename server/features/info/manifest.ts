import type { FeatureManifest } from '../../kernel/feature.ts';

export const infoManifest = {
  load: async () => (await import('./feature.ts')).infoFeature,
} satisfies FeatureManifest;
