import type { FeatureManifest } from '../../kernel/feature.ts';
import { noticesCommands } from './commands.ts';
import { noticesMigrations } from './migrations.ts';
import { noticesVariables } from './settings.ts';

export const noticesManifest = {
  variables: noticesVariables,
  migrations: noticesMigrations,
  commands: noticesCommands,
  load: async () => (await import('./feature.ts')).noticesFeature,
} satisfies FeatureManifest;
