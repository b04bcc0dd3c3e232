import type { FeatureManifest } from '../../kernel/feature.ts';

export const searchManifest = {
  load: async () => (await import('./feature.ts')).searchFeature,
} satisfies FeatureManifest;
