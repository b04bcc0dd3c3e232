import type { FeatureManifest } from '../../kernel/feature.ts';
import { processesMigrations } from './migrations.ts';
import { processesWorkspaceSettings } from './settings.ts';

export const processesManifest = {
  workspaceSettings: processesWorkspaceSettings,
  migrations: processesMigrations,
  load: async () => (await import('./feature.ts')).processesFeature,
} satisfies FeatureManifest;
