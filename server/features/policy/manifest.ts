import type { FeatureManifest } from '../../kernel/feature.ts';
import { policyCommands } from './commands.ts';
import { policyMigrations } from './migrations.ts';
import { policySections, policyVariables, policyWorkspaceSettings } from './settings.ts';

export const policyManifest = {
  variables: policyVariables,
  sections: policySections,
  workspaceSettings: policyWorkspaceSettings,
  migrations: policyMigrations,
  commands: policyCommands,
  load: async () => (await import('./feature.ts')).policyFeature,
} satisfies FeatureManifest;
