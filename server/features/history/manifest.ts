import type { FeatureManifest } from '../../kernel/feature.ts';
import { historyCommands } from './commands.ts';
import { historyMigrations } from './migrations.ts';
import { historyVariables } from './settings.ts';

export const historyManifest = {
  variables: historyVariables,
  migrations: historyMigrations,
  commands: historyCommands,
  load: async () => (await import('./feature.ts')).historyFeature,
} satisfies FeatureManifest;
