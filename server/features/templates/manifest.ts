import type { FeatureManifest } from '../../kernel/feature.ts';
import { templatesCommands } from './commands.ts';
import { templatesMigrations } from './migrations.ts';
import { templatesVariables } from './settings.ts';

export const templatesManifest = {
  variables: templatesVariables,
  migrations: templatesMigrations,
  commands: templatesCommands,
  load: async () => (await import('./feature.ts')).templatesFeature,
} satisfies FeatureManifest;
