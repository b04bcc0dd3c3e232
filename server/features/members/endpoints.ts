import { z } from 'zod';
import type { Events } from '../../kernel/events.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import { ROLES } from '../../kernel/identity/caller.ts';
import { asMember, emailAddress, type MemberRecord, type Members, memberName } from '../../kernel/identity/members.ts';
import type { Sessions } from '../../kernel/identity/sessions.ts';
import { choice } from '../../lib/settings/values.ts';
import { isoTime } from '../../lib/time.ts';
import type { Invitations } from './invitations.ts';

export const memberView = z.object({
  id: z.string(),
  name: z.string(),
  role: z.enum(ROLES),
  email: z.string().nullable(),
  hasPassword: z.boolean(),
  usesOpenid: z.boolean(),
  createdAt: z.string(),
  lastSignInAt: z.string().nullable(),
});
export type MemberView = z.output<typeof memberView>;

const invitationView = z.object({ url: z.string(), expiresAt: z.string() });
export type InvitationView = z.output<typeof invitationView>;

interface Dependencies {
  members: Members;
  sessions: Sessions;
  events: Events;
}

export function view(member: MemberRecord): MemberView {
  return {
    ...asMember(member),
    email: member.email,
    hasPassword: member.passwordHash !== null,
    usesOpenid: member.openidIdentity !== null,
    createdAt: new Date(member.createdAt).toISOString(),
    lastSignInAt: isoTime(member.signedInAt),
  };
}

export const memberEndpoints = defineEndpoints(
  ({ members, sessions, events }: Dependencies, invitations: Invitations) => {
    return [
      endpoint({
        method: 'GET',
        path: '/api/members',
        access: 'viewer',
        summary: 'List the members',
        input: {},
        output: z.object({ members: z.array(memberView) }),
        handle: () => ({ members: members.all().map(view) }),
      }),
      endpoint({
        method: 'POST',
        path: '/api/members',
        access: 'owner',
        summary: 'Add a member, and make their invitation link',
        input: { name: memberName, role: choice(ROLES).default('member'), email: emailAddress.optional() },
        output: z.object({ member: memberView, invitation: invitationView }),
        handle({ name, role, email }) {
          const member = members.add(name, role, email);
          return { member: view(member), invitation: invitations.create(member) };
        },
      }),
      endpoint({
        method: 'PATCH',
        path: '/api/members/:member',
        access: 'owner',
        summary: "Change a member's role or email address",
        input: { member: z.string(), role: choice(ROLES).optional(), email: emailAddress.nullable().optional() },
        output: memberView,
        handle({ member, ...changes }) {
          const changed = members.change(members.get(member), changes);
          events.emit('access.changed');
          return view(changed);
        },
      }),
      endpoint({
        method: 'DELETE',
        path: '/api/members/:member',
        access: 'owner',
        summary: 'Remove a member, with their tokens, grants and sign-ins',
        input: { member: z.string() },
        output: memberView,
        handle(input) {
          const member = members.get(input.member);
          members.remove(member);

          events.emit('access.changed');
          return view(member);
        },
      }),
      endpoint({
        method: 'POST',
        path: '/api/members/:member/invitation',
        access: 'owner',
        summary: 'Make a one-time link with which a member sets a password',
        input: { member: z.string() },
        output: invitationView,
        handle: ({ member }) => invitations.create(members.get(member)),
      }),
      endpoint({
        method: 'DELETE',
        path: '/api/members/:member/sessions',
        access: 'owner',
        summary: 'Sign a member out of every browser, and withdraw their invitation link',
        input: { member: z.string() },
        output: z.object({}),
        handle(input) {
          const member = members.get(input.member);
          sessions.endAllOf(member);
          invitations.withdraw(member);
          events.emit('access.changed');
          return {};
        },
      }),
    ];
  },
);
