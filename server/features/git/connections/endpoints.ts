import { z } from 'zod';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../../kernel/access/guard.ts';
import { defineEndpoints, endpoint } from '../../../kernel/http/endpoint.ts';
import type { Member } from '../../../kernel/identity/caller.ts';
import type { Members } from '../../../kernel/identity/members.ts';
import { finding } from '../../../lib/check.ts';
import type { Broker } from '../../broker/public.ts';
import type { Forges } from '../forges/forges.ts';
import { checkConnection } from './checks.ts';
import { account, type Connection, FORGE_KINDS, mayUse } from './connection.ts';
import {
  connectionName,
  defaultNameFor,
  forgeKind,
  forgeToken,
  forgeUrl,
  repositoryPatterns,
  siteOf,
} from './input.ts';
import type { Connections } from './store.ts';

const connectionView = z.object({
  name: z.string(),
  member: z.string(),
  mine: z.boolean(),
  kind: z.enum(FORGE_KINDS),
  url: z.string(),
  account,
  repositories: z.array(z.string()),
  readOnly: z.boolean(),
  sharedWith: z.array(z.string()),
  /** The workspaces that it is lent to, as far as the requesting member sees them. */
  lentTo: z.array(z.string()),
});
export type ConnectionView = z.output<typeof connectionView>;

const whose = { name: connectionName, member: z.string().optional() };
const limits = {
  repositories: repositoryPatterns
    .optional()
    .describe('Such as `team/app` or `team/*`. Empty: all that the token reaches.'),
  readOnly: z.boolean().optional(),
};

interface Dependencies {
  members: Members;
  guard: Guard;
  connections: Connections;
  forges: Forges;
  broker: Broker;
}

/** No endpoint returns a token. An owner may set, check and remove a member's connection, but not widen, share or lend it. */
export const connectionEndpoints = defineEndpoints(({ members, guard, connections, forges, broker }: Dependencies) => {
  function holder(asker: Member, named: string | undefined): Member {
    if (!named || members.find(named)?.id === asker.id) return asker;
    if (asker.role === 'owner') return members.get(named);
    throw new BerthError('E_DENIED', "Only an owner may manage another member's git connections.");
  }

  function view(asker: Member, found: Connection): ConnectionView {
    return {
      ...found,
      member: found.holder.name,
      mine: found.holder.id === asker.id,
      sharedWith: found.sharedWith.map(({ name }) => name),
      lentTo: guard.visibleTo(asker).flatMap(({ id, name }) => (found.lentTo.includes(id) ? name : [])),
    };
  }

  async function viewOfChanged(asker: Member, member: Member, name: string): Promise<ConnectionView> {
    const shown = view(asker, connections.get(member, name));
    await broker.refresh();
    return shown;
  }

  const sharing = defineEndpoints((method: 'PUT' | 'DELETE', summary: string, change: 'share' | 'unshare') =>
    endpoint({
      method,
      path: '/api/git/connections/:name/shares/:member',
      access: 'owner',
      summary,
      input: { name: connectionName, member: z.string() },
      output: connectionView,
      handle(input, { member }) {
        const other = members.get(input.member);
        if (other.id !== member.id) connections[change](connections.get(member, input.name), other);
        return viewOfChanged(member, member, input.name);
      },
    }),
  );

  const lending = defineEndpoints((method: 'PUT' | 'DELETE', summary: string, change: 'lend' | 'withdraw') =>
    endpoint({
      method,
      path: '/api/git/connections/:name/workspaces/:workspace',
      access: 'member',
      summary,
      input: { name: connectionName, workspace: z.string() },
      output: connectionView,
      handle(input, { member }) {
        const { id } = guard.workspaceToChange(member, input.workspace);
        connections[change](connections.get(member, input.name), id);
        return viewOfChanged(member, member, input.name);
      },
    }),
  );

  return [
    endpoint({
      method: 'GET',
      path: '/api/git/connections',
      access: 'viewer',
      summary: 'The git connections that the member may use; for an owner, all',
      input: {},
      output: z.object({ connections: z.array(connectionView) }),
      handle(_input, { member }) {
        const shown = connections.all().filter((each) => member.role === 'owner' || mayUse(member, each));
        return { connections: shown.map((each) => view(member, each)) };
      },
    }),
    endpoint({
      method: 'POST',
      path: '/api/git/connections',
      access: 'member',
      summary:
        "Stores a git connection once its forge has accepted the token, or replaces one's token and keeps its limits",
      input: {
        url: forgeUrl,
        kind: forgeKind.optional().describe('`github`, `gitlab` or `gitea`. Needed for a forge of your own.'),
        token: forgeToken,
        name: connectionName.optional().describe("Default: the forge's host."),
        member: whose.member,
        ...limits,
      },
      output: connectionView,
      async handle({ url, token, name = defaultNameFor(url), ...input }, { member: asker }) {
        const member = holder(asker, input.member);
        if (url.startsWith('http:') && asker.role !== 'owner')
          throw new BerthError(
            'E_DENIED',
            'Only an owner may have a token sent over plain HTTP. Use https, or ask one.',
          );
        const sameForge = (): Connection | undefined => {
          const earlier = connections.find(member, name);
          if (!earlier || earlier.url === url) return earlier;
          throw new BerthError(
            'E_EXISTS',
            `The connection "${name}" is to ${earlier.url}. Choose another name, or remove it.`,
          );
        };
        const site = siteOf(url, input.kind ?? sameForge()?.kind);
        sameForge();
        const account = await forges.withToken(site, token).account().catch(explainUnstored);
        const { repositories = [], readOnly = false } = sameForge() ?? {};
        const kept = { repositories: input.repositories ?? repositories, readOnly: input.readOnly ?? readOnly };
        connections.set(member, name, { ...site, account, ...kept }, token);
        return viewOfChanged(asker, member, name);
      },
    }),
    endpoint({
      method: 'PATCH',
      path: '/api/git/connections/:name',
      access: 'member',
      summary: "Limits one's own git connection to some repositories or to reading, or lifts that",
      input: { name: connectionName, ...limits },
      output: connectionView,
      handle({ name, repositories, readOnly }, { member }) {
        const found = connections.get(member, name);
        const limited = {
          ...found,
          repositories: repositories ?? found.repositories,
          readOnly: readOnly ?? found.readOnly,
        };
        connections.set(member, name, limited, connections.tokenOf(found));
        return viewOfChanged(member, member, name);
      },
    }),
    endpoint({
      method: 'DELETE',
      path: '/api/git/connections/:name',
      access: 'viewer',
      summary: 'Removes a git connection',
      input: whose,
      output: connectionView,
      async handle(input, { member }) {
        const removed = connections.get(holder(member, input.member), input.name);
        connections.remove(removed);
        await broker.refresh();
        return view(member, removed);
      },
    }),
    endpoint({
      method: 'POST',
      path: '/api/git/connections/:name/check',
      access: 'member',
      summary: 'Asks the forge whether a connection works',
      input: whose,
      output: finding.omit({ name: true }),
      handle: (input, { member }) => checkConnection(forges, connections.get(holder(member, input.member), input.name)),
    }),
    sharing('PUT', "Lets a member use an owner's own git connection as theirs", 'share'),
    sharing('DELETE', 'Stops sharing a git connection with a member', 'unshare'),
    lending('PUT', "Lets everyone who works in a workspace use one's own git connection there", 'lend'),
    lending('DELETE', 'Stops lending a git connection to a workspace', 'withdraw'),
  ];
});

function explainUnstored(error: unknown): never {
  if (!(error instanceof BerthError)) throw error;
  const message =
    error.code === 'E_NOT_FOUND'
      ? "There is no forge of that kind at this address. Give the forge's own address, without a repository."
      : error.message;
  const isInput = error.code === 'E_DENIED' || error.code === 'E_NOT_FOUND';
  throw new BerthError(isInput ? 'E_INVALID_ARGUMENT' : error.code, `${message} Nothing was stored.`);
}
