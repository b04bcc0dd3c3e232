import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Events } from '../../kernel/events.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import { workspaceName } from '../../kernel/settings/workspaces.ts';
import { DEFAULT_WORKSPACE } from '../../kernel/workspaces/definition.ts';
import type { WorkspaceRecord } from '../../kernel/workspaces/records.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { creationInput } from './creation-input.ts';
import { quotaOf } from './limits.ts';
import { deletedView, type WorkspaceView, workspaceView } from './overview.ts';
import type { WorkspaceServices } from './services.ts';
import type { WorkspacesSettings } from './settings.ts';
import { templatesFor } from './templates.ts';

const workspace = z.string();
const minutes = z.number().positive();
const setupResult = z.object({
  id: z.string(),
  exitCode: z.number().nullable(),
  timedOut: z.boolean(),
  output: z.string(),
});
const quota = z.object({
  workspaces: z.number(),
  maxWorkspaces: z.number(),
  diskBytes: z.number(),
  maxDiskBytes: z.number(),
});

interface Dependencies {
  settings: WorkspacesSettings;
  workspaces: Workspaces;
  guard: Guard;
  events: Events;
}

export const workspaceEndpoints = defineEndpoints(
  (deps: Dependencies, { creation, lifecycle, overview }: WorkspaceServices) => {
    const { workspaces, guard, events, settings } = deps;
    const viewOf = async (subject: Workspace, member: Member): Promise<WorkspaceView> =>
      (await overview.describe([subject], member))[0] as WorkspaceView;

    const sharing = defineEndpoints((method: 'PUT' | 'DELETE', summary: string, change: 'share' | 'unshare') =>
      endpoint({
        method,
        path: '/api/workspaces/:workspace/members/:member',
        access: 'member',
        summary,
        input: { workspace, member: z.string() },
        output: workspaceView,
        handle(input, { member }) {
          const subject = guard.workspaceToManage(member, input.workspace);
          const { id, creatorId } = lifecycle.recordOf(subject, `${change}d`);
          const other = workspaces.records.memberNamed(input.member);
          if (change === 'unshare' && (other.id === creatorId || other.role === 'owner'))
            throw new BerthError(
              'E_CONFLICT',
              "Owners and a workspace's creator always see it, so nothing was changed.",
            );
          workspaces.records[change](id, other.id);
          events.emit('access.changed');
          return viewOf(subject, member);
        },
      }),
    );

    function deletedToManage(member: Member, nameOrId: string): WorkspaceRecord {
      const record = guard.findDeleted(member, nameOrId);
      if (!record) {
        throw new BerthError(
          'E_NOT_FOUND',
          `There is no deleted workspace "${nameOrId.slice(0, 60)}" for you. \`berth workspace list --deleted\` shows them.`,
        );
      }
      guard.requireManager(member, record);
      return record;
    }

    return [
      endpoint({
        method: 'GET',
        path: '/api/workspaces',
        access: 'viewer',
        summary: 'List your workspaces, with what each uses, and your quota',
        input: {},
        output: z.object({ workspaces: z.array(workspaceView), quota }),
        handle: async (_input, { member }) => ({
          workspaces: await overview.describeWithUsage(guard.visibleTo(member), member),
          quota: quotaOf(member, deps),
        }),
      }),
      endpoint({
        method: 'GET',
        path: '/api/workspaces/:workspace',
        access: 'viewer',
        summary: 'Describe a workspace',
        input: { workspace },
        output: workspaceView,
        handle: async (input, { member }) =>
          (
            await overview.describeWithUsage([guard.workspaceToView(member, input.workspace)], member)
          )[0] as WorkspaceView,
      }),
      endpoint({
        method: 'POST',
        path: '/api/workspaces',
        access: 'member',
        summary: 'Create or fork a workspace. Answers when its set-up has ended, and goes on if the request is dropped',
        input: { ...creationInput, members: z.array(z.string()).max(1000).default([]) },
        output: workspaceView.extend({ setup: setupResult.optional(), note: z.string().optional() }),
        maskedFields: ['setup', 'note'],
        async handle({ members, ...input }, { member }) {
          const created = await creation.create(input, {
            member,
            findSource: (name) => guard.workspaceToView(member, name ?? DEFAULT_WORKSPACE),
            sharedWith: members.map((name) => workspaces.records.memberNamed(name)),
          });

          return {
            ...(await viewOf(guard.workspaceToView(member, created.record.name), member)),
            setup: created.setup,
            note: created.note,
          };
        },
      }),
      endpoint({
        method: 'POST',
        path: '/api/workspaces/:workspace/stop',
        access: 'member',
        summary: 'End every process in a workspace. The next call starts it again',
        input: { workspace },
        output: workspaceView,
        async handle(input, { member }) {
          const subject = guard.workspaceToChange(member, input.workspace);
          lifecycle.requireCreated(subject);
          await subject.stop();
          return viewOf(subject, member);
        },
      }),
      endpoint({
        method: 'POST',
        path: '/api/workspaces/:workspace/extend',
        access: 'member',
        summary: "Put off a workspace's expiry",
        input: { workspace, minutes },
        output: workspaceView,
        handle(input, { member }) {
          const subject = guard.workspaceToChange(member, input.workspace);
          lifecycle.extend(subject, input.minutes);
          return viewOf(subject, member);
        },
      }),
      sharing('PUT', 'Share a workspace with a member', 'share'),
      sharing('DELETE', 'Stop sharing a workspace with a member', 'unshare'),
      endpoint({
        method: 'DELETE',
        path: '/api/workspaces/:workspace',
        access: 'member',
        summary: 'Delete a workspace, keeping its files for recovery',
        input: { workspace },
        output: z.object({ name: z.string(), recoverableUntil: z.string().nullable(), warning: z.string().optional() }),
        handle: (input, { member }) => lifecycle.deleteFor(member, guard.workspaceToView(member, input.workspace)),
      }),
      endpoint({
        method: 'GET',
        path: '/api/deleted-workspaces',
        access: 'viewer',
        summary: 'List the deleted and expired workspaces that can be recovered, latest first',
        input: {},
        output: z.object({ workspaces: z.array(deletedView) }),
        handle: (_input, { member }) => ({
          workspaces: guard.deletedVisibleTo(member).map((record) => overview.describeDeleted(record, member)),
        }),
      }),
      endpoint({
        method: 'POST',
        path: '/api/deleted-workspaces/:workspace/recover',
        access: 'member',
        summary: 'Bring back a deleted workspace, by its id or as the latest of its name',
        input: { workspace, name: workspaceName.optional(), ttl_minutes: minutes.optional() },
        output: workspaceView,
        async handle({ workspace: nameOrId, name, ttl_minutes }, { member }) {
          const { id } = deletedToManage(member, nameOrId);
          return viewOf(await lifecycle.recover(id, { name, ttlMinutes: ttl_minutes }), member);
        },
      }),
      endpoint({
        method: 'DELETE',
        path: '/api/deleted-workspaces/:workspace',
        access: 'member',
        summary: 'Remove a deleted workspace for good',
        input: { workspace },
        output: z.object({ id: z.string(), name: z.string() }),
        async handle(input, { member }) {
          const record = deletedToManage(member, input.workspace);
          await lifecycle.purge(record.id);
          return record;
        },
      }),
      endpoint({
        method: 'GET',
        path: '/api/templates',
        access: 'member',
        summary: 'List the templates that you may use',
        input: {},
        output: z.object({
          templates: z.array(
            z.object({ name: z.string(), description: z.string().optional(), repository: z.string().optional() }),
          ),
        }),
        handle: (_input, { member }) => ({ templates: templatesFor(member, settings) }),
      }),
    ];
  },
);
