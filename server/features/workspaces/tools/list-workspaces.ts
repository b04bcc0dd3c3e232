import { defaultWorkspaceName, type Guard } from '../../../kernel/access/guard.ts';
import { defineTools, READS, serverTool } from '../../../kernel/tools/tool.ts';
import type { Handover } from '../../handover/public.ts';
import type { WorkspaceServices } from '../services.ts';
import type { WorkspacesSettings } from '../settings.ts';
import { describeTemplate, templatesFor } from '../templates.ts';

interface Dependencies {
  settings: WorkspacesSettings;
  guard: Guard;
  handover: Handover;
}

function indented(label: string, text: string | undefined): string {
  return text ? `\n  ${label}: ${text}` : '';
}

export const listWorkspaces = defineTools(
  ({ guard, settings, handover }: Dependencies, { overview }: WorkspaceServices) => {
    return serverTool({
      name: 'list_workspaces',
      title: 'List workspaces',
      group: 'workspaces',
      description:
        'Lists your workspaces: what each is for, its last use, what failed. Also the templates for new ones. A stopped workspace wakes on its next call.',
      annotations: READS,
      input: {},
      async run(_input, { caller }) {
        const { member } = caller;
        const reachable = guard.reachableBy(caller);
        const glances = reachable.map((workspace) => handover.glance(workspace, caller));
        const views = await overview.describe(reachable, member);
        return {
          workspaces: views.map(({ name, status, expiresAt, creator, source, setupFailure }, index) => ({
            name,
            status,
            expiresAt,
            isDefault: name === defaultWorkspaceName(caller),
            creator: creator ?? undefined,
            source: source ?? undefined,
            setupFailure: setupFailure ?? undefined,
            ...glances[index],
          })),
          templates: templatesFor(member, settings),
        };
      },
      render({ workspaces: listed, templates }) {
        const lines = listed.map(
          ({ name, status, expiresAt, isDefault, creator, source, setupFailure, ...glance }) =>
            [
              `${name}: ${status}`,
              setupFailure && `not fully set up: ${setupFailure}`,
              isDefault && 'used when none is named',
              creator && `created by ${creator}`,
              source && `from ${source}`,
              expiresAt && `expires ${expiresAt}`,
              glance.lastUsedAt && `last used ${glance.lastUsedAt}`,
            ]
              .filter(Boolean)
              .join(', ') +
            indented('for', glance.description) +
            indented('failed', glance.failure),
        );
        if (lines.length === 0)
          lines.push('You have no workspace. create_workspace makes one, or a member can share theirs.');
        if (templates.length > 0) lines.push(`Templates: ${templates.map(describeTemplate).join('; ')}`);
        return lines.join('\n');
      },
    });
  },
);
