import type { FeatureManifest } from '../../kernel/feature.ts';
import { transferCommands } from './commands.ts';
import { transferMigrations } from './migrations.ts';
import { transferVariables } from './settings.ts';

export const transferManifest = {
  variables: transferVariables,
  migrations: transferMigrations,
  commands: transferCommands,
  load: async () => (await import('./feature.ts')).transferFeature,
} satisfies FeatureManifest;
