import type { FeatureManifest } from '../../kernel/feature.ts';
import { auditPostgresVariables } from './settings.ts';

export const auditPostgresManifest = {
  variables: auditPostgresVariables,
  load: async () => (await import('./feature.ts')).auditPostgresFeature,
} satisfies FeatureManifest;
