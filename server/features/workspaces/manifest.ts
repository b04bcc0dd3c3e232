import type { FeatureManifest } from '../../kernel/feature.ts';
import { workspacesCommands } from './commands.ts';
import { workspacesSections, workspacesVariables } from './settings.ts';

export const workspacesManifest = {
  variables: workspacesVariables,
  sections: workspacesSections,
  commands: workspacesCommands,
  load: async () => (await import('./feature.ts')).workspacesFeature,
} satisfies FeatureManifest;
