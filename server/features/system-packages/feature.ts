import { defineFeature } from '../../kernel/feature.ts';
import type { Settings } from '../../kernel/settings/settings.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { packageAdvice } from './advice.ts';
import { refuseUngrantedRoot } from './refusal.ts';

interface Dependencies {
  settings: Settings;
  workspaces: Workspaces;
}

export const systemPackagesFeature = defineFeature(({ settings, workspaces }: Dependencies) => ({
  steps: { packages: packageAdvice(workspaces.runtime) },
  checkSettings: () => refuseUngrantedRoot(workspaces.runtime, settings),
}));
