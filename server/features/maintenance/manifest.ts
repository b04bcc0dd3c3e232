import type { FeatureManifest } from '../../kernel/feature.ts';
import { maintenanceCommands } from './commands.ts';

export const maintenanceManifest = {
  needsDataFolder: true,
  commands: maintenanceCommands,
} satisfies FeatureManifest;
