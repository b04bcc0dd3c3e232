import type { Guard } from '../../kernel/access/guard.ts';
import { describePause, type Pauses } from '../../kernel/access/pauses.ts';
import type { Catalog } from '../../kernel/calls/catalog.ts';
import type { EventLog } from '../../kernel/event-log.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { activityEndpoints } from './endpoints.ts';
import { Feeds } from './feed.ts';
import { recordCalls } from './recorder.ts';

interface Dependencies {
  masking: Masking;
  workspaces: Workspaces;
  pauses: Pauses;
  guard: Guard;
  catalog: Catalog;
  events: Events;
  eventLog: EventLog;
}

/** Lets people watch a workspace's calls, and pause them. */
export const activityFeature = defineFeature((deps: Dependencies) => {
  const { events, workspaces, pauses } = deps;
  const feeds = new Feeds(deps.eventLog);
  recordCalls(deps, feeds);
  events.on('pause.changed', (workspaceId) => feeds.of(workspaceId).changes.advance());
  workspaces.use({
    purged(id) {
      pauses.resume(id);
      feeds.forget(id);
    },
  });
  return {
    endpoints: activityEndpoints(deps, feeds),
    describe(workspace): Record<string, unknown> {
      const pause = pauses.of(workspace.id);
      return { paused: pause && describePause(pause) };
    },
  };
});
