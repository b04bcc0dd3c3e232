import type { FeatureManifest } from '../../kernel/feature.ts';
import { delegateMigrations } from './migrations.ts';
import { delegateSections } from './settings.ts';

export const delegateManifest = {
  sections: delegateSections,
  migrations: delegateMigrations,
  load: async () => (await import('./feature.ts')).delegateFeature,
} satisfies FeatureManifest;
