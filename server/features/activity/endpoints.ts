import { z } from 'zod';
import type { Guard } from '../../kernel/access/guard.ts';
import { type Pauses, pauseSchema } from '../../kernel/access/pauses.ts';
import type { Events } from '../../kernel/events.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import { pollInput, pollOutput } from '../../kernel/http/long-poll.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { inTurns } from '../../lib/steps.ts';
import { activitySchema } from './activity.ts';
import type { Feeds } from './feed.ts';
import { Follower } from './follower.ts';

interface Dependencies {
  workspaces: Workspaces;
  pauses: Pauses;
  guard: Guard;
  events: Events;
}

export const activityEndpoints = defineEndpoints((deps: Dependencies, feeds: Feeds) => {
  const { pauses } = deps;
  const follower = new Follower(deps.workspaces);
  const workspace = z.string();
  const state = z.object({ paused: pauseSchema.nullable() });
  return [
    endpoint({
      method: 'GET',
      path: '/api/workspaces/:workspace/activity',
      access: 'viewer',
      summary: "Gives a workspace's recent calls, or with a cursor waits for those that start, change or end",
      input: { workspace, ...pollInput },
      output: state.extend({ calls: z.array(activitySchema), ...pollOutput }),
      async handle(input, { member, request }) {
        const subject = deps.guard.workspaceToView(member, input.workspace);
        const { id } = subject;
        const feed = feeds.of(id);
        const before = { calls: [], cursor: feed.changes.cursor, paused: pauses.of(id) ?? null };
        const stopFollowing = follower.follow(subject, feed);
        if (!(await feed.changes.wait(deps, request, input).finally(stopFollowing))) return before;
        // Taken first, so that what changes while the calls are read comes with the next poll.
        const now = { cursor: feed.changes.cursor, paused: pauses.of(id) ?? null };
        return { calls: await inTurns(feed.since(input.cursor)), ...now };
      },
    }),
    endpoint({
      method: 'POST',
      path: '/api/workspaces/:workspace/pause',
      access: 'member',
      summary: 'Holds every new call of every agent in a workspace. Processes go on',
      input: { workspace, reason: z.string().trim().max(500).optional() },
      output: state,
      handle(input, { member }) {
        const { id } = deps.guard.workspaceToChange(member, input.workspace);
        pauses.pause(id, member.name, input.reason);
        return { paused: pauses.of(id) ?? null };
      },
    }),
    endpoint({
      method: 'POST',
      path: '/api/workspaces/:workspace/resume',
      access: 'member',
      summary: 'Ends a pause, and lets the held calls go on',
      input: { workspace },
      output: state,
      handle(input, { member }) {
        pauses.resume(deps.guard.workspaceToChange(member, input.workspace).id);
        return { paused: null };
      },
    }),
  ];
});
