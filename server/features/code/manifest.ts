import type { FeatureManifest } from '../../kernel/feature.ts';
import { codeSections, codeVariables } from './settings.ts';

export const codeManifest = {
  variables: codeVariables,
  sections: codeSections,
  load: async () => (await import('./feature.ts')).codeFeature,
} satisfies FeatureManifest;
