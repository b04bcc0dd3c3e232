import type { FeatureManifest } from '../../kernel/feature.ts';
import { secretsCommands } from './commands.ts';
import { secretsMigrations } from './migrations.ts';

export const secretsManifest = {
  migrations: secretsMigrations,
  commands: secretsCommands,
  load: async () => (await import('./feature.ts')).secretsFeature,
} satisfies FeatureManifest;
