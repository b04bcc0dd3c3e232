import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { HostPattern, parseDestination } from '../../lib/network/hosts.ts';
import { hostPattern } from '../../lib/network/settings.ts';
import type { Gateway } from './gateway.ts';
import { modeInForce } from './modes.ts';
import { REFUSAL_REASONS, type Refusals } from './refusals.ts';
import { EVERY_WORKSPACE, type NetworkRules, type Rule } from './rules.ts';

const rule = z.object({
  id: z.string(),
  host: z.string(),
  private: z.boolean(),
  /** Null: every workspace. */
  workspace: z.string().nullable(),
  addedBy: z.string(),
  addedAt: z.string(),
});
export type RuleView = z.output<typeof rule>;

const refusedHost = z.object({
  workspace: z.string(),
  host: z.string(),
  reason: z.enum(REFUSAL_REASONS),
  count: z.number(),
  lastAt: z.string(),
  /** The body for `POST /api/network/rules` that allows the host. Null if it is too risky to allow with one click. */
  allow: z.object({ workspace: z.string(), host: z.string(), private: z.boolean() }).nullable(),
});

const addedRule = rule.extend({
  stillRefused: z.string().optional().describe('Why the rule is not enough for a host that was refused before.'),
});

const RECHECKED_HOSTS = 10;
const STILL_REFUSED = {
  not_listed: 'The network mode of its workspace is none.',
  private: 'Its address is private. Allow it again, as a private address, if you trust it there.',
  metadata: "Its address is link-local or a cloud's metadata service, which a rule for a name never allows.",
};

interface Dependencies {
  workspaces: Workspaces;
  guard: Guard;
  rules: NetworkRules;
  refusals: Refusals;
  gateway: Gateway;
}

export const egressEndpoints = defineEndpoints(({ workspaces, guard, rules, refusals, gateway }: Dependencies) => {
  const view = ({ id, host, isPrivate, workspaceId, addedBy, addedAt }: Rule): RuleView => ({
    id,
    host,
    private: isPrivate === 1,
    workspace: workspaceId === EVERY_WORKSPACE ? null : (workspaces.byId(workspaceId)?.name ?? workspaceId),
    addedBy,
    addedAt: new Date(addedAt).toISOString(),
  });

  /**
   * Takes the hosts that a new rule covers off the refused list, and puts back those that it does not let through. A
   * name that was not listed was never looked up, so only now can it turn out to be private.
   */
  async function settle({ workspaceId, host, isPrivate }: Rule): Promise<string | undefined> {
    const pattern = HostPattern.parse(host) as HostPattern;
    const covered = refusals.all().flatMap((refused) => {
      const workspace = workspaces.byId(refused.workspaceId);
      const destination = parseDestination(refused.host);
      const isCovered = [EVERY_WORKSPACE, refused.workspaceId].includes(workspaceId);
      return isCovered && workspace && destination && pattern.matches(destination) ? { workspace, destination } : [];
    });
    refusals.settle(workspaceId, pattern, isPrivate === 1);
    const reasons = await Promise.all(
      covered.slice(0, RECHECKED_HOSTS).map(async ({ workspace, destination }) => {
        const reason = await gateway.refusalOfListed(workspace, destination);
        if (reason) refusals.record(workspace, destination, reason);
        return reason && STILL_REFUSED[reason];
      }),
    );
    return reasons.find(Boolean);
  }

  return [
    endpoint({
      method: 'GET',
      path: '/api/workspaces/:workspace/network',
      access: 'viewer',
      summary: "A workspace's network mode, and the hosts named for it",
      input: { workspace: z.string() },
      output: z.object({ mode: z.string(), allowHosts: z.array(z.string()), privateHosts: z.array(z.string()) }),
      handle(input, { member }) {
        const workspace = guard.workspaceToView(member, input.workspace);
        return { mode: modeInForce(workspaces.runtime, workspace), ...rules.hostsOf(workspace) };
      },
    }),
    endpoint({
      method: 'GET',
      path: '/api/network/refused',
      access: 'viewer',
      summary: 'Hosts that workspaces were refused, latest first',
      input: { workspace: z.string().optional() },
      output: z.object({ refused: z.array(refusedHost) }),
      handle(input, { member }) {
        const shown = input.workspace ? [guard.workspaceToView(member, input.workspace)] : guard.visibleTo(member);
        const names = new Map(shown.map(({ id, name }) => [id, name]));
        const refused = refusals.all().flatMap(({ workspaceId, host, reason, count, lastAt }) => {
          const workspace = names.get(workspaceId);
          if (!workspace) return [];
          const isOffered = reason !== 'metadata' && HostPattern.parse(host);
          const allow = isOffered ? { workspace, host, private: reason === 'private' } : null;
          return { workspace, host, reason, count, lastAt: new Date(lastAt).toISOString(), allow };
        });
        return { refused };
      },
    }),
    endpoint({
      method: 'DELETE',
      path: '/api/network/refused',
      access: 'owner',
      summary: "Takes one refused host, or all of a workspace's, off the list",
      input: { workspace: z.string(), host: z.string().optional() },
      output: z.object({}),
      handle({ workspace, host }, { member }) {
        refusals.forget(guard.workspaceToView(member, workspace).id, host);
        return {};
      },
    }),
    endpoint({
      method: 'GET',
      path: '/api/network/rules',
      access: 'owner',
      summary: 'Hosts that were allowed here, and not in the settings',
      input: {},
      output: z.object({ rules: z.array(rule) }),
      handle: () => ({ rules: rules.all().map(view) }),
    }),
    endpoint({
      method: 'POST',
      path: '/api/network/rules',
      access: 'owner',
      summary: 'Allows a host at once, for one workspace or for all',
      input: { host: hostPattern, private: z.boolean().default(false), workspace: z.string().optional() },
      output: addedRule,
      async handle({ host, private: isPrivate, workspace }, { member }) {
        const workspaceId = workspace === undefined ? EVERY_WORKSPACE : guard.workspaceToView(member, workspace).id;
        const added = rules.add({ workspaceId, host, isPrivate: isPrivate ? 1 : 0, addedBy: member.name });
        return { ...view(added), stillRefused: await settle(added) };
      },
    }),
    endpoint({
      method: 'DELETE',
      path: '/api/network/rules/:id',
      access: 'owner',
      summary: 'Removes a rule, and ends the connections to its host',
      input: { id: z.string() },
      output: rule,
      handle({ id }) {
        const removed = rules.remove(id.trim());
        if (!removed)
          throw new BerthError('E_NOT_FOUND', 'There is no such rule. `berth network rules` shows the ids.');
        gateway.disconnect(removed.workspaceId, HostPattern.parse(removed.host) as HostPattern);
        return view(removed);
      },
    }),
  ];
});
