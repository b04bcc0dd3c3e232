import type { FeatureManifest } from '../../kernel/feature.ts';
import { browserVariables } from './settings.ts';

export const browserManifest = {
  variables: browserVariables,
  load: async () => (await import('./feature.ts')).browserFeature,
} satisfies FeatureManifest;
