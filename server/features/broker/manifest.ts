import type { FeatureManifest } from '../../kernel/feature.ts';

export const brokerManifest = {
  load: async () => (await import('./feature.ts')).brokerFeature,
} satisfies FeatureManifest;
