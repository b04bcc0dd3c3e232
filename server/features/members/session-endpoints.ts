import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Addresses } from '../../kernel/addresses.ts';
import type { Events } from '../../kernel/events.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import type { Members } from '../../kernel/identity/members.ts';
import type { Sessions } from '../../kernel/identity/sessions.ts';
import { memberView, view } from './endpoints.ts';
import { hashPassword, matchesPassword } from './passwords.ts';

interface Dependencies {
  addresses: Addresses;
  members: Members;
  sessions: Sessions;
  events: Events;
}

export const sessionEndpoints = defineEndpoints(({ members, sessions, events, addresses }: Dependencies) => {
  return [
    endpoint({
      method: 'GET',
      path: '/api/session',
      access: 'viewer',
      summary: 'Who is signed in, and the address that agents connect to',
      input: {},
      output: z.object({ member: memberView, mcpUrl: z.string() }),
      handle: (_input, { member }) => ({
        member: view(members.get(member.name)),
        mcpUrl: `${addresses.publicUrl}/mcp`,
      }),
    }),
    endpoint({
      method: 'DELETE',
      path: '/api/session',
      access: 'viewer',
      summary: 'Sign this browser out',
      input: {},
      output: z.object({}),
      handle(_input, { request }) {
        sessions.end(request.raw);
        events.emit('access.changed');
        return {};
      },
    }),
    endpoint({
      method: 'PUT',
      path: '/api/session/password',
      access: 'viewer',
      summary: "Change one's password, which signs one's other browsers out",
      input: { currentPassword: z.string(), password: z.string() },
      output: z.object({}),
      async handle({ currentPassword, password }, { member, request }) {
        if (!(await matchesPassword(currentPassword, members.byId(member.id)?.passwordHash)))
          throw new BerthError(
            'E_DENIED',
            'The current password is wrong. An owner can make you a link to set a new one.',
          );
        members.setPasswordHash(member, await hashPassword(password));
        sessions.endAllOf(member, request.raw);
        events.emit('access.changed');
        return {};
      },
    }),
  ];
});
