import type { FeatureManifest } from '../../kernel/feature.ts';
import { tokensCommands } from './commands.ts';

export const tokensManifest = {
  commands: tokensCommands,
  load: async () => (await import('./feature.ts')).tokensFeature,
} satisfies FeatureManifest;
