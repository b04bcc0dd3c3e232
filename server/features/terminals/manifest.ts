import type { FeatureManifest } from '../../kernel/feature.ts';
import { terminalsCommands } from './commands.ts';

export const terminalsManifest = {
  commands: terminalsCommands,
  load: async () => (await import('./feature.ts')).terminalsFeature,
} satisfies FeatureManifest;
