import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { choice, flag } from '../../lib/settings/values.ts';
import { runTerminalCommand } from '../processes/public.ts';
import { policyDifference } from './difference.ts';
import { PRESETS, policyDocument, ruleSchema, SWITCHABLE_GROUPS, TIERS } from './document.ts';
import { explain, type PolicyServices } from './enforcer.ts';

const policyView = z.object({
  /** What the configuration file sets for this workspace, or for the server, alone. */
  configured: policyDocument,
  /** What `PATCH` changes. */
  edited: policyDocument,
  /** The remaining fields give the policy in effect. For a workspace, that includes the server's. */
  preset: z.enum(PRESETS),
  groups: z.array(z.object({ name: z.string(), enabled: z.boolean() })),
  tools: z.array(z.object({ name: z.string(), group: z.string(), enabled: z.boolean(), tier: z.enum(TIERS) })),
  rules: z.array(ruleSchema),
});
export type PolicyView = z.output<typeof policyView>;

const workspace = z.string().optional().describe("Unset: the server's policy.");

export const policyEndpoints = defineEndpoints(({ deps, policies, judge }: PolicyServices) => {
  const placeOf = (member: Member, name?: string): Workspace | undefined =>
    name === undefined ? undefined : deps.guard.workspaceToView(member, name);

  function view(place?: Workspace): PolicyView {
    const policy = policies.at(place);
    return {
      configured: policies.configured(place),
      edited: policies.edited(place),
      preset: policy.preset,
      groups: SWITCHABLE_GROUPS.map((name) => ({ name, enabled: policy.isOn(name) })),
      tools: deps.catalog.entries
        .filter(({ tool }) => tool.group !== 'tasks')
        .map(({ tool }) => ({ name: tool.name, group: tool.group, ...policy.of(tool) })),
      rules: policy.rules,
    };
  }

  return [
    endpoint({
      method: 'GET',
      path: '/api/policy',
      access: 'viewer',
      summary: 'Shows the policy and standing orders of the server or of a workspace',
      input: { workspace },
      output: policyView,
      handle: (input, { member }) => view(placeOf(member, input.workspace)),
    }),
    endpoint({
      method: 'PATCH',
      path: '/api/policy',
      access: 'owner',
      summary: 'Replaces the given fields of the edited policy; null gives one back to the configuration file',
      input: { workspace, changes: z.record(z.string(), z.unknown()).describe('Fields of a policy.') },
      output: policyView,
      handle(input, { member, auditAs }) {
        const place = placeOf(member, input.workspace);
        const before = policies.edited(place);
        const fields = Object.entries({ ...before, ...input.changes });
        const parsed = policyDocument.safeParse(Object.fromEntries(fields.filter(([, value]) => value !== null)));
        if (!parsed.success) throw new BerthError('E_INVALID_ARGUMENT', z.prettifyError(parsed.error).slice(0, 2000));
        policies.edit(place, parsed.data);
        auditAs(policyDifference(before, parsed.data));
        return view(place);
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
        return view(place);
      },
    }),
    endpoint({
      method: 'GET',
      path: '/api/policy/check',
      access: 'viewer',
      summary: 'Gives the tier that a command would have, without running it',
      input: { workspace, command: z.string().min(1) },
      output: z.object({ tier: z.enum(TIERS), why: z.string() }),
      async handle({ command, ...input }, { member }) {
        const tool = runTerminalCommand;
        const policy = policies.at(placeOf(member, input.workspace)).of(tool);
        if (!policy.enabled) return { tier: 'deny' as const, why: `The ${tool.group} tools are switched off.` };
        const verdict = (await judge()).verdict(policy, {
          tool,
          input: { command },
          subjects: { commands: [command] },
        });
        return { tier: verdict.tier, why: explain({ tool }, verdict) };
      },
    }),
  ];
});
