import type { FeatureManifest } from '../../kernel/feature.ts';
import { oauthMigrations } from './migrations.ts';
import { oauthVariables } from './settings.ts';

export const oauthManifest = {
  variables: oauthVariables,
  migrations: oauthMigrations,
  load: async () => (await import('./feature.ts')).oauthFeature,
} satisfies FeatureManifest;
