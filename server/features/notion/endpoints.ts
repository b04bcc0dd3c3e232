import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import type { Members } from '../../kernel/identity/members.ts';
import { finding } from '../../lib/check.ts';
import { checkConnection, inspect } from './connections/checks.ts';
import { type Connection, type Connections, mayUse } from './connections/store.ts';
import { notionId } from './ids.ts';
import { type NotionSettings, notionToken } from './settings.ts';

const connection = z.object({
  name: z.string(),
  member: z.string(),
  mine: z.boolean(),
  /** Whether it belongs to the requesting member, or is shared with them. */
  usable: z.boolean(),
  /** Whether it comes from `NOTION_TOKEN`. If so, only that setting can change it. */
  configured: z.boolean(),
  /** False if its token no longer decrypts. */
  readable: z.boolean(),
  rootPageId: z.string().optional(),
  workspaceName: z.string().optional(),
  sharedWith: z.array(z.string()),
});
export type ConnectionView = z.output<typeof connection>;

const name = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9][\w-]{0,39}$/, { error: 'expected up to 40 letters, digits, - and _' });
const whose = { name, member: z.string().optional() };

interface Dependencies {
  settings: NotionSettings;
  members: Members;
}

function view(asker: Member, found: Connection): ConnectionView {
  return {
    name: found.name,
    member: found.memberName,
    mine: found.memberId === asker.id,
    usable: mayUse(asker, found),
    configured: found.configured,
    readable: found.token !== undefined,
    rootPageId: found.rootPageId,
    workspaceName: found.workspaceName,
    sharedWith: found.sharedWith.map((each) => each.name),
  };
}

/** No endpoint returns a token. An owner may set, check and remove a member's connection, but not use or share it. */
export const notionEndpoints = defineEndpoints(({ members, settings }: Dependencies, connections: Connections) => {
  function holder(asker: Member, named: string | undefined): Member {
    if (!named || members.find(named)?.id === asker.id) return asker;
    if (asker.role === 'owner') return members.get(named);
    throw new BerthError('E_DENIED', "Only an owner may manage another member's Notion connections.");
  }

  const sharing = defineEndpoints((method: 'PUT' | 'DELETE', summary: string, change: 'share' | 'unshare') =>
    endpoint({
      method,
      path: '/api/notion/connections/:name/shares/:member',
      access: 'member',
      summary,
      input: { name, member: z.string() },
      output: connection,
      handle(input, { member }) {
        connections[change](connections.get(member, input.name), members.get(input.member));
        return view(member, connections.get(member, input.name));
      },
    }),
  );

  return [
    endpoint({
      method: 'GET',
      path: '/api/notion/connections',
      access: 'viewer',
      summary: 'The Notion connections that the member may use; for an owner, all',
      input: {},
      output: z.object({ connections: z.array(connection) }),
      handle(_input, { member }) {
        const shown = member.role === 'owner' ? connections.all() : connections.usableBy(member);
        return { connections: shown.map((each) => view(member, each)) };
      },
    }),
    endpoint({
      method: 'PUT',
      path: '/api/notion/connections/:name',
      access: 'member',
      summary: 'Stores or replaces a Notion connection, once Notion has accepted its token',
      input: { ...whose, token: notionToken, rootPageId: z.preprocess((id) => id || undefined, notionId.optional()) },
      output: connection,
      async handle({ name, member: named, token, rootPageId }, { member: asker }) {
        const member = holder(asker, named);
        connections.requireRoom(member, name);
        const { workspaceName } = await inspect(settings, { name, token, rootPageId }).catch((error) => {
          if (!(error instanceof BerthError)) throw error;
          throw error.code === 'E_DENIED'
            ? new BerthError(
                'E_INVALID_ARGUMENT',
                "Notion does not accept that token. Copy it from the integration's settings in Notion. Nothing was stored.",
              )
            : new BerthError(error.code, `${error.message} Nothing was stored.`);
        });
        connections.set(member, name, { token, rootPageId, workspaceName });
        return view(asker, connections.get(member, name));
      },
    }),
    endpoint({
      method: 'DELETE',
      path: '/api/notion/connections/:name',
      access: 'viewer',
      summary: 'Removes a Notion connection',
      input: whose,
      output: connection,
      handle(input, { member }) {
        const removed = connections.get(holder(member, input.member), input.name);
        connections.remove(removed);
        return view(member, removed);
      },
    }),
    endpoint({
      method: 'POST',
      path: '/api/notion/connections/:name/check',
      access: 'member',
      summary: 'Asks Notion whether a connection works',
      input: whose,
      output: finding.omit({ name: true }),
      handle: (input, { member }) =>
        checkConnection(settings, connections.get(holder(member, input.member), input.name)),
    }),
    sharing('PUT', "Lets another member's agents use one's own Notion connection", 'share'),
    sharing('DELETE', 'Stops sharing a Notion connection with a member', 'unshare'),
  ];
});
