import type { FeatureManifest } from '../../kernel/feature.ts';
import { initCommands } from './commands.ts';

export const initManifest = {
  needsDataFolder: true,
  commands: initCommands,
} satisfies FeatureManifest;
