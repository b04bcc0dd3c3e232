import type { FeatureManifest } from '../../kernel/feature.ts';
import { gitCommands } from './commands.ts';
import { gitMigrations } from './migrations.ts';

export const gitManifest = {
  migrations: gitMigrations,
  commands: gitCommands,
  load: async () => (await import('./feature.ts')).gitFeature,
} satisfies FeatureManifest;
