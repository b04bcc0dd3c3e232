import type { FeatureManifest } from '../../kernel/feature.ts';

export const processesManifest = {
  load: async () => (await import('./feature.ts')).processesFeature,
} satisfies FeatureManifest;
