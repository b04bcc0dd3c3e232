import type { FeatureManifest } from '../../kernel/feature.ts';

export const systemPackagesManifest = {
  load: async () => (await import('./feature.ts')).systemPackagesFeature,
} satisfies FeatureManifest;
