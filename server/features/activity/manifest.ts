import type { FeatureManifest } from '../../kernel/feature.ts';
import { activityCommands } from './commands.ts';

export const activityManifest = {
  commands: activityCommands,
  load: async () => (await import('./feature.ts')).activityFeature,
} satisfies FeatureManifest;
