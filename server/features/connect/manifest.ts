import type { FeatureManifest } from '../../kernel/feature.ts';
import { connectCommands } from './commands.ts';

export const connectManifest = {
  commands: connectCommands,
  load: async () => (await import('./feature.ts')).connectFeature,
} satisfies FeatureManifest;
