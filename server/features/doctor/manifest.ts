import type { FeatureManifest } from '../../kernel/feature.ts';
import { doctorCommands } from './commands.ts';

export const doctorManifest = {
  commands: doctorCommands,
  load: async () => (await import('./feature.ts')).doctorFeature,
} satisfies FeatureManifest;
