import type { Settings } from '../kernel/settings/settings.ts';
import { choice, type SettingsOf } from '../lib/settings/values.ts';
import { dockerVariables } from './docker/settings.ts';

export const runtimeVariables = {
  BERTH_RUNTIME: choice(['local', 'docker']).default('local').describe('What runs workspaces: `local` or `docker`.'),
  ...dockerVariables,
};

export type RuntimeSettings = Settings & SettingsOf<typeof runtimeVariables>;
