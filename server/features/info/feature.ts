import { defineFeature, type Feature } from '../../kernel/feature.ts';
import type { Settings } from '../../kernel/settings/settings.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { workspaceInfo } from './workspace-info.ts';

interface Dependencies {
  settings: Settings;
  workspaces: Workspaces;
  features(): Feature[];
}

export const infoFeature = defineFeature((deps: Dependencies) => ({ tools: [workspaceInfo(deps)] }));
