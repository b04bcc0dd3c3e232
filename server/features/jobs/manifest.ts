import type { FeatureManifest } from '../../kernel/feature.ts';
import { jobsCommands } from './commands.ts';
import { jobsMigrations } from './migrations.ts';

export const jobsManifest = {
  migrations: jobsMigrations,
  commands: jobsCommands,
  load: async () => (await import('./feature.ts')).jobsFeature,
} satisfies FeatureManifest;
