import type { FeatureManifest } from '../../kernel/feature.ts';
import { pythonVariables } from './settings.ts';

export const pythonManifest = {
  variables: pythonVariables,
  load: async () => (await import('./feature.ts')).pythonFeature,
} satisfies FeatureManifest;
