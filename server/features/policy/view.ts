import { z } from 'zod';
import type { Member } from '../../kernel/identity/caller.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { PRESETS, policyDocument, ruleSchema, SWITCHABLE_GROUPS, TIERS } from './document.ts';
import type { PolicyServices } from './enforcer.ts';
import { listWarning } from './rules/pattern-lists.ts';

const groupView = z.object({
  name: z.string(),
  enabled: z.boolean(),
  inherited: z.boolean().describe('What `enabled` is without the entry in `edited`.'),
  overriddenIn: z
    .array(z.string())
    .describe("In the server's policy: your workspaces that have a switch of their own."),
});

const ordersView = z.object({
  of: z.enum(['server', 'workspace']),
  from: z.enum(['configured', 'edited']),
  client: z.string().nullable().describe('null: for every agent.'),
  text: z.string(),
});

export const policyView = z.object({
  /** What the configuration file sets for this workspace, or for the server, alone. */
  configured: policyDocument,
  /** What `PATCH` changes. */
  edited: policyDocument,
  /** The remaining fields give the policy in effect. For a workspace, that includes the server's. */
  preset: z.enum(PRESETS),
  groups: z.array(groupView),
  tools: z.array(z.object({ name: z.string(), group: z.string(), enabled: z.boolean(), tier: z.enum(TIERS) })),
  rules: z.array(ruleSchema),
  warnings: z.array(z.object({ rule: z.number().describe('Its index in `rules`.'), text: z.string() })),
  inheritedOrders: z.array(ordersView).describe('The orders that apply besides those in `edited`.'),
});
export type PolicyView = z.output<typeof policyView>;

export function viewOf({ deps, policies }: PolicyServices, member: Member, place?: Workspace): PolicyView {
  const policy = policies.at(place);
  const wider = policies.layers(place).slice(0, -1);
  const nearer = (place ? [] : deps.guard.visibleTo(member)).map((workspace) => ({
    name: workspace.name,
    groups: { ...policies.configured(workspace).groups, ...policies.edited(workspace).groups },
  }));
  return {
    configured: policies.configured(place),
    edited: policies.edited(place),
    preset: policy.preset,
    groups: SWITCHABLE_GROUPS.map((name) => ({
      name,
      enabled: policy.isOn(name),
      inherited: wider.findLast(({ document }) => name in document.groups)?.document.groups[name] ?? true,
      overriddenIn: nearer.filter(({ groups }) => name in groups).map((workspace) => workspace.name),
    })),
    tools: deps.catalog.entries
      .filter(({ tool }) => tool.group !== 'tasks')
      .map(({ tool }) => ({ name: tool.name, group: tool.group, ...policy.of(tool) })),
    rules: policy.rules,
    warnings: policy.rules.flatMap((each, rule) => {
      const text = listWarning(each);
      return text ? { rule, text } : [];
    }),
    inheritedOrders: wider.flatMap(({ of, from, document: { orders, client_orders } }) =>
      [[null, orders] as const, ...Object.entries(client_orders)].flatMap(([client, text]) =>
        text ? { of, from, client, text } : [],
      ),
    ),
  };
}
