import type { FeatureManifest } from '../../kernel/feature.ts';
import { ingressVariables } from './settings.ts';

export const ingressManifest = {
  variables: ingressVariables,
  load: async () => (await import('./feature.ts')).ingressFeature,
} satisfies FeatureManifest;
