import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Events } from '../../kernel/events.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import { hasRole, type Member, type Scope } from '../../kernel/identity/caller.ts';
import type { Members } from '../../kernel/identity/members.ts';
import { statusOf, TOKEN_KINDS, type TokenKind, type TokenRecord, type Tokens } from '../../kernel/identity/tokens.ts';
import { TOOL_GROUPS } from '../../kernel/identity/tool-groups.ts';
import type { Settings } from '../../kernel/settings/settings.ts';
import { matchesHash } from '../../lib/ids.ts';
import { choice, flag } from '../../lib/settings/values.ts';
import { DAY_MS, isoTime } from '../../lib/time.ts';

const DEFAULT_TOKEN_DAYS = 90;

const tokenName = z
  .string()
  .trim()
  .min(1)
  .max(80)
  .regex(/^[^\p{Cc}\p{Bidi_Control}]*$/u, { error: 'expected one line of plain text' });

const scopeInput = z.strictObject({
  workspaces: z.array(z.string()).min(1).max(100).optional().describe("Absent: every workspace of the member's."),
  groups: z.array(choice(TOOL_GROUPS)).min(1).max(100).optional().describe('Absent: every group of tools.'),
  readOnly: z.boolean().optional(),
  compact: z.boolean().optional(),
});

const lifetimeDays = z.number().positive().max(3650).nullable().describe('null: it never expires.');

const tokenView = z.object({
  id: z.string(),
  name: z.string(),
  kind: z.enum(TOKEN_KINDS),
  member: z.string(),
  scope: z.object({
    workspaces: z.array(z.string()).optional(),
    groups: z.array(z.string()).optional(),
    readOnly: z.boolean().optional(),
    compact: z.boolean().optional(),
  }),
  status: z.enum(['active', 'expired', 'revoked']),
  redirectHost: z.string().nullable().describe("Where a grant's client had the member sent back to."),
  createdAt: z.string().describe('Or last rotated.'),
  expiresAt: z.string().nullable(),
  lastUsedAt: z.string().nullable().describe('To the minute.'),
});
export type TokenView = z.output<typeof tokenView>;

const issuedView = tokenView.extend({ secret: z.string().describe('Shown only this once.') });
export type IssuedToken = z.output<typeof issuedView>;

interface Dependencies {
  settings: Settings;
  members: Members;
  tokens: Tokens;
  guard: Guard;
  events: Events;
}

function view(token: TokenRecord): TokenView {
  return {
    id: token.id,
    name: token.name,
    kind: token.kind,
    member: token.memberName,
    scope: JSON.parse(token.scope),
    status: statusOf(token),
    redirectHost: token.redirectHost,
    createdAt: new Date(token.createdAt).toISOString(),
    expiresAt: isoTime(token.expiresAt),
    lastUsedAt: isoTime(token.usedAt),
  };
}

function expiryAfter(days: number | null): number | null {
  return days === null ? null : Date.now() + Math.round(days * DAY_MS);
}

export const tokenEndpoints = defineEndpoints(({ tokens, members, guard, events, settings }: Dependencies) => {
  function visibleTo(member: Member): TokenRecord[] {
    return tokens.all().filter(({ memberId }) => memberId === member.id || hasRole(member, 'owner'));
  }

  function find(member: Member, idOrName: string): TokenRecord {
    const wanted = idOrName.trim().toLowerCase();
    const [token, ...others] = visibleTo(member).filter(
      ({ id, name, revokedAt }) => id === wanted || (revokedAt === null && name.toLowerCase() === wanted),
    );
    if (!token) throw new BerthError('E_NOT_FOUND', 'No token has that id or name. See `berth token list`.');
    if (others.length === 0) return token;
    const ids = [token, ...others].map(({ id, memberName }) => `${id} (${memberName})`).join(', ');
    throw new BerthError('E_CONFLICT', `Several tokens have that name. Give one of their ids: ${ids}.`);
  }

  function checkedScope(holder: Member, kind: TokenKind, scope: Scope): Scope {
    if (kind === 'login')
      throw new BerthError('E_INVALID_ARGUMENT', "A login has its member's role. For less, make an admin token.");
    if (kind === 'admin' && (scope.workspaces || scope.groups || scope.compact)) {
      throw new BerthError(
        'E_INVALID_ARGUMENT',
        'An admin token has all the rights of its member, or is read-only. To narrow it, make it for a member with fewer.',
      );
    }
    const names = scope.workspaces?.map((name) => guard.workspaceToView(holder, name).name);
    return { ...scope, workspaces: names && [...new Set(names)] };
  }

  function requireRotatable({ kind, revokedAt, hash }: TokenRecord): void {
    if (kind === 'grant')
      throw new BerthError('E_CONFLICT', "A grant's client rotates its own tokens. Revoke it, and connect again.");
    if (kind === 'login') throw new BerthError('E_CONFLICT', 'A login is not rotated. Run `berth login` again.');
    if (revokedAt !== null) throw new BerthError('E_CONFLICT', 'That token is revoked. Create a new one.');
    if (settings.BERTH_TOKEN && matchesHash(settings.BERTH_TOKEN, hash))
      throw new BerthError('E_CONFLICT', 'That token is the value of BERTH_TOKEN. Change the setting and restart.');
  }

  function changed(member: Member, id: string): TokenView {
    events.emit('access.changed');
    return view(find(member, id));
  }

  return [
    endpoint({
      method: 'GET',
      path: '/api/tokens',
      access: 'viewer',
      summary: "List one's tokens and OAuth grants; an owner sees everyone's",
      input: {
        kind: choice(TOKEN_KINDS).optional(),
        member: z.string().optional(),
        all: flag.default(false).describe('Includes the revoked and the expired.'),
      },
      output: z.object({ tokens: z.array(tokenView) }),
      handle({ kind, member: holder, all }, { member }) {
        const holderId = holder && members.get(holder).id;
        const wanted = (token: TokenRecord): boolean =>
          (all || statusOf(token) === 'active') &&
          (!kind || token.kind === kind) &&
          (!holderId || token.memberId === holderId);
        return { tokens: visibleTo(member).filter(wanted).map(view) };
      },
    }),
    endpoint({
      method: 'POST',
      path: '/api/tokens',
      access: 'viewer',
      summary: 'Create a token for an agent, or an admin token for a script',
      input: {
        name: tokenName,
        kind: choice(['agent', 'admin']).default('agent'),
        member: z.string().optional().describe('Whose it is. Only an owner may name another member.'),
        scope: scopeInput.default({}),
        expiresInDays: lifetimeDays.default(DEFAULT_TOKEN_DAYS),
      },
      output: issuedView,
      handle({ name, kind, member: holderName, scope, expiresInDays }, { member }) {
        const holder = members.get(holderName ?? member.name);
        if (holder.id !== member.id && !hasRole(member, 'owner'))
          throw new BerthError('E_DENIED', 'Only an owner may create a token for another member.');
        const { id, secret } = tokens.create({
          memberId: holder.id,
          name,
          kind,
          scope: checkedScope(holder, kind, scope),
          expiresAt: expiryAfter(expiresInDays),
        });
        return { ...view(find(member, id)), secret };
      },
    }),
    endpoint({
      method: 'PATCH',
      path: '/api/tokens/:id',
      access: 'viewer',
      summary: 'Rename a token or grant, or replace its scope',
      input: {
        id: z.string(),
        name: tokenName.optional(),
        scope: scopeInput.optional(),
        expectedScope: tokenView.shape.scope
          .optional()
          .describe('The scope as you last read it. If it differs now, the change is E_CONFLICT.'),
      },
      output: tokenView,
      handle({ id, name, scope, expectedScope }, { member }) {
        const token = find(member, id);
        if (expectedScope && !isDeepStrictEqual(expectedScope, view(token).scope)) {
          throw new BerthError(
            'E_CONFLICT',
            "Someone has changed this token's limits meanwhile, so nothing was saved. Open it again to see them.",
          );
        }
        const newScope = scope && checkedScope(members.get(token.memberName), token.kind, scope);
        tokens.change(token.id, name ?? token.name, newScope);
        return changed(member, token.id);
      },
    }),
    endpoint({
      method: 'POST',
      path: '/api/tokens/:id/rotate',
      access: 'viewer',
      summary: "Replace a token's secret; the old one stops working at once",
      input: {
        id: z.string(),
        expiresInDays: lifetimeDays.optional().describe('Absent: the expiry stays. null: it never expires.'),
      },
      output: issuedView,
      handle({ id, expiresInDays }, { member }) {
        const token = find(member, id);
        requireRotatable(token);
        if (expiresInDays !== undefined) tokens.setExpiry(token.id, expiryAfter(expiresInDays));
        else if (statusOf(token) === 'expired')
          throw new BerthError('E_CONFLICT', 'That token has expired. Give it a new lifetime, as in --expires 90d.');
        const secret = tokens.rotate(token.id);
        return { ...changed(member, token.id), secret };
      },
    }),
    endpoint({
      method: 'DELETE',
      path: '/api/tokens/:id',
      access: 'viewer',
      summary: 'Revoke a token or grant, and close its open streams',
      input: { id: z.string() },
      output: tokenView,
      handle({ id }, { member }) {
        const token = find(member, id);
        tokens.revoke(token.id);
        return changed(member, token.id);
      },
    }),
  ];
});
