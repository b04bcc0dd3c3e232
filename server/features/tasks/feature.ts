import type { Guard } from '../../kernel/access/guard.ts';
import type { Catalog } from '../../kernel/calls/catalog.ts';
import type { Tasks } from '../../kernel/calls/tasks.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Credentials } from '../../kernel/identity/credentials.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { toTheSecond } from '../../lib/time.ts';
import { taskTools } from './tools.ts';

interface Dependencies {
  credentials: Credentials;
  workspaces: Workspaces;
  guard: Guard;
  catalog: Catalog;
  tasks: Tasks;
}

const MOST_LISTED = 5;

export const tasksFeature = defineFeature((deps: Dependencies) => ({
  tools: taskTools(deps),
  describe(workspace, { member }): Record<string, unknown> {
    // Calls that wait for approval are listed by the policy.
    const running = deps.tasks.runningIn(workspace.id, member.id).filter(({ status }) => status === 'running');
    const listed = running
      .slice(0, MOST_LISTED)
      .map(({ id, tool, startedAt }) => ({ id, tool, startedAt: toTheSecond(startedAt) }));
    return { runningTasks: listed.length > 0 ? listed : undefined };
  },
}));
