import type { FeatureManifest } from '../../kernel/feature.ts';
import { metricsVariables } from './settings.ts';

export const metricsManifest = {
  variables: metricsVariables,
  load: async () => (await import('./feature.ts')).metricsFeature,
} satisfies FeatureManifest;
