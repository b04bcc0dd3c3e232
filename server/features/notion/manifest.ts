import type { FeatureManifest } from '../../kernel/feature.ts';
import { notionCommands } from './commands.ts';
import { notionMigrations } from './migrations.ts';
import { notionSections, notionVariables } from './settings.ts';

export const notionManifest = {
  variables: notionVariables,
  sections: notionSections,
  migrations: notionMigrations,
  commands: notionCommands,
  load: async () => (await import('./feature.ts')).notionFeature,
} satisfies FeatureManifest;
