import type { Settings } from '../kernel/settings/settings.ts';
import { choice, type SettingsOf } from '../lib/settings/values.ts';
import { dockerVariables } from './docker/settings.ts';
import { kubernetesVariables } from './kubernetes/settings.ts';

export const runtimeVariables = {
  BERTH_RUNTIME: choice(['local', 'docker', 'kubernetes'])
    .default('local')
    .describe('What runs workspaces: `local`, `docker` or `kubernetes`.'),
  ...dockerVariables,
  ...kubernetesVariables,
};

export type RuntimeSettings = Settings & SettingsOf<typeof runtimeVariables>;
