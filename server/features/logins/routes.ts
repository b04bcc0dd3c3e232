import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import type { AuditLog } from '../../kernel/audit/log.ts';
import { readInput } from '../../kernel/http/endpoint.ts';
import type { Members } from '../../kernel/identity/members.ts';
import type { Tokens } from '../../kernel/identity/tokens.ts';
import { HttpError } from '../../lib/http-error.ts';
import { DAY_MS, MINUTE_MS } from '../../lib/time.ts';
import type { LoginRequests } from './requests.ts';

const LOGIN_DAYS = 30;
const STARTS_A_MINUTE = 20;
const PUBLIC = { config: { access: 'public' }, bodyLimit: 1024 } as const;

const start = z.object({
  device: z.string().regex(/^[\w.@ -]{1,80}$/, { error: 'expected a name such as ann@laptop' }),
});
const poll = z.object({ secret: z.string() });

export interface LoginStart {
  code: string;
  secret: string;
}

export type LoginState =
  | { status: 'waiting' | 'denied' | 'expired' }
  | { status: 'allowed'; id: string; token: string; member: string; role: string; expiresAt: string };

export interface RouteDependencies {
  audit: AuditLog;
  members: Members;
  tokens: Tokens;
}

/** The command line's side. These are no OAuth routes, so no MCP client is led to them, and they work with OAuth off. */
export function registerLoginRoutes(
  app: FastifyInstance,
  { audit, members, tokens }: RouteDependencies,
  requests: LoginRequests,
): void {
  const countStart = app.createRateLimit({ max: STARTS_A_MINUTE, timeWindow: MINUTE_MS });

  app.post('/login', PUBLIC, async (request): Promise<LoginStart> => {
    const count = await countStart(request);
    if (!count.isAllowed && count.isExceeded)
      throw new HttpError(429, 'E_BUSY', `Too many logins from this address. Try again in ${count.ttlInSeconds} s.`);
    const begun = requests.begin(readInput(start, request.body).device, request.ip);
    return { code: begun.request.code, secret: begun.secret };
  });

  app.post('/login/poll', PUBLIC, async (request, reply): Promise<LoginState> => {
    reply.header('cache-control', 'no-store');
    const found = requests.collect(readInput(poll, request.body).secret);
    if (!found?.decision) return { status: found ? 'waiting' : 'expired' };
    const member = found.decision.allow ? members.byId(found.decision.memberId) : undefined;
    if (!member) return { status: 'denied' };
    const expiresAt = Date.now() + LOGIN_DAYS * DAY_MS;
    const { id, secret } = tokens.create({ memberId: member.id, name: found.device, kind: 'login', expiresAt });
    audit.record({ event: 'login', member: member.name, token: found.device, tokenId: id, address: request.ip });
    const { name, role } = member;
    return { status: 'allowed', id, token: secret, member: name, role, expiresAt: new Date(expiresAt).toISOString() };
  });
}
