import type { FeatureManifest } from '../../kernel/feature.ts';
import { logsCommands } from './commands.ts';

export const logsManifest = {
  needsDataFolder: true,
  commands: logsCommands,
} satisfies FeatureManifest;
