import type { FeatureManifest } from '../../kernel/feature.ts';
import { workspacesCommands } from './commands.ts';
import { workspacesMigrations } from './migrations.ts';
import { workspacesSections, workspacesVariables } from './settings.ts';

export const workspacesManifest = {
  variables: workspacesVariables,
  sections: workspacesSections,
  migrations: workspacesMigrations,
  commands: workspacesCommands,
  load: async () => (await import('./feature.ts')).workspacesFeature,
} satisfies FeatureManifest;
