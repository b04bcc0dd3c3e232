import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Settings } from '../../kernel/settings/settings.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { packageAdvice } from './advice.ts';
import { refuseUngrantedRoot } from './refusal.ts';
import { reinstallPackages } from './reinstall.ts';

interface Dependencies {
  settings: Settings;
  events: Events;
  workspaces: Workspaces;
}

const WITH_ROOT =
  'works, as in `sudo apt-get update && sudo apt-get install -y postgresql`. Packages last through stops; their services do not start by themselves';

export const systemPackagesFeature = defineFeature(({ settings, events, workspaces }: Dependencies) => {
  const hasRoot = ({ spec }: Workspace): boolean => Boolean(spec.root && workspaces.runtime.description.grantsRoot);
  workspaces.use({
    ready: (workspace, link) => (hasRoot(workspace) ? reinstallPackages(workspace, link, events) : undefined),
  });
  return {
    steps: { packages: packageAdvice(workspaces.runtime) },
    describe: (workspace) => (hasRoot(workspace) ? { sudo: WITH_ROOT } : {}),
    checkSettings: () => refuseUngrantedRoot(workspaces.runtime, settings),
  };
});
