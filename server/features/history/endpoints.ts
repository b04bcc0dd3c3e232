import { z } from 'zod';
import type { Guard } from '../../kernel/access/guard.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import { requireAwake, wakeInput } from '../../kernel/workspaces/awake.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { flag, wholeNumber } from '../../lib/settings/values.ts';
import type { AutomaticCheckpoints } from './automatic.ts';
import type { History } from './history.ts';
import { changesSchema, checkpointSchema, createdSchema, inputs, restoredSchema } from './model.ts';
import type { Rebuilder } from './rebuild.ts';

const DIFF_CHARACTERS = 9_000_000;

const workspace = z.string();
const paging = { offset: wholeNumber(0).default(0), limit: wholeNumber(1, 5000).default(500) };

interface Dependencies {
  workspaces: Workspaces;
  guard: Guard;
}

export const historyEndpoints = defineEndpoints(
  ({ workspaces, guard }: Dependencies, history: History, automatic: AutomaticCheckpoints, rebuilder: Rebuilder) => {
    return [
      endpoint({
        method: 'GET',
        path: '/api/workspaces/:workspace/checkpoints',
        access: 'viewer',
        summary: "List a workspace's checkpoints, newest first",
        input: { workspace, ...paging },
        output: z.object({
          checkpoints: z.array(checkpointSchema),
          total: z.number(),
          storedBytes: z.number().describe('Shared with its forks.'),
          problem: z.object({ at: z.string(), message: z.string() }).optional(),
        }),
        async handle({ workspace: name, offset, limit }, { member }) {
          const found = guard.workspaceToView(member, name);
          return { ...(await history.list(found, offset, limit)), problem: automatic.problemOf(found) };
        },
      }),
      endpoint({
        method: 'POST',
        path: '/api/workspaces/:workspace/checkpoints',
        access: 'member',
        summary: 'Take a checkpoint',
        input: { workspace, label: inputs.label, whole: inputs.whole },
        output: createdSchema,
        handle: ({ workspace: name, label = '', whole }, { member }) =>
          history.create(
            guard.workspaceToChange(member, name),
            { kind: 'manual', label, author: member.name },
            { whole },
          ),
      }),
      endpoint({
        method: 'DELETE',
        path: '/api/workspaces/:workspace/checkpoints/:id',
        access: 'member',
        summary: 'Delete a checkpoint for good',
        input: { workspace, id: inputs.checkpoint },
        output: z.object({}),
        async handle({ workspace: name, id }, { member }) {
          await history.remove(guard.workspaceToManage(member, name), id);
          return {};
        },
      }),
      endpoint({
        method: 'POST',
        path: '/api/workspaces/:workspace/checkpoints/:id/restore',
        access: 'member',
        summary: 'Restore a checkpoint, or some paths of it',
        input: {
          workspace,
          id: inputs.checkpoint,
          paths: inputs.paths,
          home: inputs.home,
          stop_processes: inputs.stopProcesses,
        },
        output: restoredSchema,
        handle: ({ workspace: name, id, paths, home, stop_processes: stopProcesses }, { member }) =>
          history.restore(guard.workspaceToChange(member, name), {
            checkpoint: id,
            paths,
            home,
            stopProcesses,
            author: member.name,
          }),
      }),
      endpoint({
        method: 'POST',
        path: '/api/workspaces/:workspace/rebuild',
        access: 'member',
        summary: 'Bring back a workspace whose node is lost with its disk, from its last checkpoint',
        input: { workspace },
        output: z.object({ from: checkpointSchema.optional(), restored: restoredSchema.optional() }),
        handle: ({ workspace: name }, { member }) =>
          rebuilder.rebuild(guard.workspaceToManage(member, name), member.name),
      }),
      endpoint({
        method: 'GET',
        path: '/api/workspaces/:workspace/changes',
        access: 'viewer',
        summary: 'List what differs between two checkpoints, or between one and now, with the diff of the listed files',
        input: {
          workspace,
          from: inputs.checkpoint.optional(),
          to: inputs.checkpoint.optional(),
          path: inputs.path.optional(),
          diff: flag.default(false),
          ...wakeInput,
          ...paging,
        },
        output: changesSchema,
        async handle({ workspace: name, diff, wake, ...query }, { member }) {
          const subject = guard.workspaceToView(member, name);
          if (!wake && query.to === undefined) await requireAwake(workspaces, subject);
          return history.changes(
            subject,
            { ...query, diffCharacters: diff ? DIFF_CHARACTERS : 0 },
            { staysAsleep: !wake && subject.isLinked },
          );
        },
      }),
    ];
  },
);
