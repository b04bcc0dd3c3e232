import type { FeatureManifest } from '../../kernel/feature.ts';
import { membersCommands } from './commands.ts';
import { membersMigrations } from './migrations.ts';
import { membersVariables } from './settings.ts';

export const membersManifest = {
  variables: membersVariables,
  migrations: membersMigrations,
  commands: membersCommands,
  load: async () => (await import('./feature.ts')).membersFeature,
} satisfies FeatureManifest;
