import type { FeatureManifest } from '../../kernel/feature.ts';
import { loginsCommands } from './commands.ts';

export const loginsManifest = {
  commands: loginsCommands,
  load: async () => (await import('./feature.ts')).loginsFeature,
} satisfies FeatureManifest;
