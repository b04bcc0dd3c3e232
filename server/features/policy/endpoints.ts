import { z } from 'zod';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { choice, flag } from '../../lib/settings/values.ts';
import type { CommandPolicy } from './command-policy.ts';
import { policyDifference } from './difference.ts';
import { SWITCHABLE_GROUPS, TIERS } from './document.ts';
import { applyEdit, editInput } from './edit.ts';
import type { PolicyServices } from './enforcer.ts';
import { policyView, viewOf } from './view.ts';

const workspace = z.string().optional().describe("Unset: the server's policy.");

export const policyEndpoints = defineEndpoints((services: PolicyServices, commandPolicy: CommandPolicy) => {
  const { deps, policies } = services;
  const placeOf = (member: Member, name?: string): Workspace | undefined =>
    name === undefined ? undefined : deps.guard.workspaceToView(member, name);

  return [
    endpoint({
      method: 'GET',
      path: '/api/policy',
      access: 'viewer',
      summary: 'Shows the policy and standing orders of the server or of a workspace',
      input: { workspace },
      output: policyView,
      handle: (input, { member }) => viewOf(services, member, placeOf(member, input.workspace)),
    }),
    endpoint({
      method: 'PATCH',
      path: '/api/policy',
      access: 'owner',
      summary: 'Edits the policy and standing orders of the server or of a workspace',
      input: { workspace, ...editInput },
      output: policyView,
      handle(input, { member, auditAs }) {
        const place = placeOf(member, input.workspace);
        const before = policies.edited(place);
        const after = applyEdit(before, input);
        policies.edit(place, after);
        auditAs(policyDifference(before, after));
        return viewOf(services, member, place);
      },
    }),
    endpoint({
      method: 'PUT',
      path: '/api/policy/groups/:group',
      access: 'owner',
      summary: 'Switches a tool group on or off',
      input: { workspace, group: choice(SWITCHABLE_GROUPS), enabled: flag },
      output: policyView,
      handle(input, { member }) {
        const place = placeOf(member, input.workspace);
        const edited = policies.edited(place);
        policies.edit(place, { ...edited, groups: { ...edited.groups, [input.group]: input.enabled } });
        return viewOf(services, member, place);
      },
    }),
    endpoint({
      method: 'GET',
      path: '/api/policy/check',
      access: 'viewer',
      summary: 'Gives the tier that a command would have, without running it',
      input: { workspace, command: z.string().min(1) },
      output: z.object({ tier: z.enum(TIERS), why: z.string() }),
      handle: ({ command, ...input }, { member }) => commandPolicy.ruling(placeOf(member, input.workspace), command),
    }),
  ];
});
