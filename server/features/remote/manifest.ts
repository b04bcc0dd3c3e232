import type { FeatureManifest } from '../../kernel/feature.ts';
import { remoteCommands } from './commands.ts';

export const remoteManifest = {
  commands: remoteCommands,
  load: async () => (await import('./feature.ts')).remoteFeature,
} satisfies FeatureManifest;
