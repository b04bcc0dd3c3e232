import type { FeatureManifest } from '../../kernel/feature.ts';
import { handoverCommands } from './commands.ts';
import { handoverMigrations } from './migrations.ts';

export const handoverManifest = {
  migrations: handoverMigrations,
  commands: handoverCommands,
  load: async () => (await import('./feature.ts')).handoverFeature,
} satisfies FeatureManifest;
