import type { Guard } from '../../kernel/access/guard.ts';
import type { Addresses } from '../../kernel/addresses.ts';
import type { EventLog } from '../../kernel/event-log.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { handoverEndpoints } from './endpoints.ts';
import { Follower } from './follower.ts';
import { Handover } from './handover.ts';
import { Notes } from './notes.ts';
import { Recorder } from './recorder.ts';
import { Timelines } from './timeline.ts';

interface Dependencies {
  database: Database;
  masking: Masking;
  addresses: Addresses;
  workspaces: Workspaces;
  guard: Guard;
  events: Events;
  eventLog: EventLog;
}

/** Keeps what a new conversation needs to take a workspace over: its notes, and what happened there lately. */
export const handoverFeature = defineFeature((deps: Dependencies) => {
  const notes = new Notes(deps);
  const timelines = new Timelines(deps.eventLog);
  const follower = new Follower(deps, timelines);
  const handover = new Handover(deps.masking, notes, timelines);
  new Recorder(deps, timelines, follower).listen();
  deps.workspaces.use({
    forked: (fork, source) => notes.inherit(fork.id, source.id),
    purged(id): void {
      notes.forget(id);
      timelines.forget(id);
    },
  });
  return {
    provides: { handover },
    endpoints: handoverEndpoints(deps.guard, { handover, notes, timelines }),
    describe(workspace, caller): Record<string, unknown> {
      const written = notes.of(workspace.id);
      const { failures, recent } = handover.lately(workspace, caller);
      return {
        description: written.description || undefined,
        ...(written.notes && { notesBy: written.notesBy, notesAt: written.notesAt, notes: written.notes }),
        failures: failures.length > 0 ? failures : undefined,
        recent,
      };
    },
    start: () => follower.resume(),
    close: () => follower.close(),
  };
});
