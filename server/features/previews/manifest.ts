import type { FeatureManifest } from '../../kernel/feature.ts';
import { previewsCommands } from './commands.ts';
import { previewsMigrations } from './migrations.ts';
import { previewsVariables } from './settings.ts';

export const previewsManifest = {
  variables: previewsVariables,
  migrations: previewsMigrations,
  commands: previewsCommands,
  load: async () => (await import('./feature.ts')).previewsFeature,
} satisfies FeatureManifest;
