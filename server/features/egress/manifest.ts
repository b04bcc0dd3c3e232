import type { FeatureManifest } from '../../kernel/feature.ts';
import { egressCommands } from './commands.ts';
import { egressMigrations } from './migrations.ts';
import { egressVariables, egressWorkspaceSettings } from './settings.ts';

export const egressManifest = {
  variables: egressVariables,
  workspaceSettings: egressWorkspaceSettings,
  migrations: egressMigrations,
  commands: egressCommands,
  load: async () => (await import('./feature.ts')).egressFeature,
} satisfies FeatureManifest;
