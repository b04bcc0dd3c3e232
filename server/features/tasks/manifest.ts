import type { FeatureManifest } from '../../kernel/feature.ts';

export const tasksManifest = {
  load: async () => (await import('./feature.ts')).tasksFeature,
} satisfies FeatureManifest;
