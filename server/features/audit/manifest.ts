import type { FeatureManifest } from '../../kernel/feature.ts';
import { auditCommands } from './commands.ts';

export const auditManifest = {
  commands: auditCommands,
  load: async () => (await import('./feature.ts')).auditFeature,
} satisfies FeatureManifest;
