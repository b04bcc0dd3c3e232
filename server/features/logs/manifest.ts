import type { FeatureManifest } from '../../kernel/feature.ts';
import { logsCommands } from './commands.ts';

export const logsManifest = {
  commands: logsCommands,
} satisfies FeatureManifest;
