import type { FeatureManifest } from '../../kernel/feature.ts';

export const consoleManifest = {
  load: async () => (await import('./feature.ts')).consoleFeature,
} satisfies FeatureManifest;
