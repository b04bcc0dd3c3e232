import { setTimeout as delay } from 'node:timers/promises';
import rateLimit from '@fastify/rate-limit';
import type { FastifyInstance, FastifyReply, FastifyRequest, RouteOptions } from 'fastify';
import { HttpError } from '../../lib/http-error.ts';
import { hashSecret, matchesHash } from '../../lib/ids.ts';
import { MINUTE_MS } from '../../lib/time.ts';
import type { Guard } from '../access/guard.ts';
import { hideKeys } from '../access/keys.ts';
import type { Addresses } from '../addresses.ts';
import { type Caller, hasRole, type Member, type Role } from '../identity/caller.ts';
import { type Credentials, OPERATOR, presentedToken, STDIO_CALLER } from '../identity/credentials.ts';
import { onlyReads, signInPath } from '../identity/sessions.ts';
import type { Settings } from '../settings/settings.ts';
import type { RouteDescription } from './route-description.ts';

/** Who may use a route: anyone, an agent, or a person with at least this role. */
export type Access = 'public' | 'agent' | Role;

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Required: the server does not start with a route that lacks it. */
    access?: Access;
    /** For routes that neighbouring containers ask by an internal name: no Host or edge-secret check. */
    internal?: boolean;
    /** A token that opens only this route, by any hostname, for a program that should not have an admin token. */
    ownToken?: string;
    /** Puts the route in the OpenAPI document. An endpoint needs none. */
    openapi?: RouteDescription;
    /** For a reply with no end: how often its credential is checked for expiry. */
    recheckMs?: number;
  }
  interface FastifyRequest {
    /** Set on `agent` routes. */
    caller: Caller;
    /** Set on routes that need a role. */
    member: Member;
  }
  interface FastifyInstance {
    declaredRoutes: RouteOptions[];
    /** Counts one call against the request's token, and throws a refusal past the limit. */
    countCall(request: FastifyRequest): Promise<void>;
  }
}

const FAILURES_A_MINUTE = 10;
const FAILURE_DELAY_MS = 1000;

interface Dependencies {
  settings: Settings;
  addresses: Addresses;
  credentials: Credentials;
  guard: Guard;
  controlSockets: WeakSet<object>;
}

function isPageVisit({ raw, headers }: FastifyRequest): boolean {
  return onlyReads(raw) && !presentedToken(raw) && headers.accept?.includes('text/html') === true;
}

/** Checks every request before its body is read. */
export async function registerGate(
  app: FastifyInstance,
  { settings, addresses, credentials, controlSockets, guard }: Dependencies,
): Promise<void> {
  await app.register(rateLimit, { global: false });
  const edgeSecret = settings.BERTH_EDGE_SECRET && hashSecret(settings.BERTH_EDGE_SECRET);
  const countFailure = app.createRateLimit({ max: FAILURES_A_MINUTE, timeWindow: MINUTE_MS });
  const countForToken = app.createRateLimit({
    max: settings.BERTH_RATE_LIMIT,
    timeWindow: MINUTE_MS,
    keyGenerator: (request) => request.caller.id,
  });

  async function countCall(request: FastifyRequest): Promise<void> {
    if (settings.BERTH_RATE_LIMIT === 0) return;
    const count = await countForToken(request);
    if (count.isAllowed || !count.isExceeded) return;
    const message = `This token is limited to ${count.max} calls a minute (BERTH_RATE_LIMIT). Try again in ${count.ttlInSeconds} s.`;
    throw new HttpError(429, 'E_BUSY', message, { 'retry-after': String(count.ttlInSeconds) });
  }

  /** Only wrong tokens are counted and slowed, so a valid one works from the same address throughout. */
  async function refuseUnknown(request: FastifyRequest, message: string, challenge: string): Promise<never> {
    const count = presentedToken(request.raw) ? await countFailure(request) : undefined;
    if (count && !count.isAllowed && count.isExceeded) {
      await delay(FAILURE_DELAY_MS);
      throw new HttpError(429, 'E_BUSY', `Too many wrong tokens from this address. ${message}`, {
        'retry-after': String(count.ttlInSeconds),
      });
    }
    throw new HttpError(401, 'E_DENIED', message, { 'www-authenticate': challenge });
  }

  function checkArrival({ headers }: FastifyRequest, access: Access): void {
    if (edgeSecret && !matchesHash(String(headers[settings.BERTH_EDGE_SECRET_HEADER]), edgeSecret)) {
      throw new HttpError(
        403,
        'E_DENIED',
        "This request did not come through the server's proxy. Use its public address.",
      );
    }
    if (!addresses.answersTo(headers.host)) {
      throw new HttpError(
        403,
        'E_DENIED',
        'This server does not answer to that hostname. The operator can set BERTH_PUBLIC_URL or BERTH_ALLOWED_HOSTS.',
      );
    }
    const { origin } = headers;
    if (access === 'public' || origin === undefined || addresses.isOwnOrigin(origin, headers.host)) return;
    if (access === 'agent' && settings.BERTH_ALLOWED_ORIGINS.includes(origin)) return;
    throw new HttpError(
      403,
      'E_DENIED',
      'Pages of that origin may not call this route. For MCP, the operator can set BERTH_ALLOWED_ORIGINS.',
    );
  }

  async function isStillAuthorized({ raw }: FastifyRequest, access: 'agent' | Role): Promise<boolean> {
    if (access === 'agent') return (await credentials.agent(raw)) !== undefined;
    const member = await credentials.person(raw);
    return member !== undefined && hasRole(member, access);
  }

  /** Their reply is whole, and at most waits for the disk. */
  const answered = new WeakSet<object>();

  /** A stream, a transfer or a waiting call is cut when its credential ends. */
  function watch(request: FastifyRequest, reply: FastifyReply, access: 'agent' | Role): void {
    const everyMs = request.routeOptions.config.recheckMs;
    guard.watchConnection(reply.raw, { isAuthorized: () => isStillAuthorized(request, access), everyMs }, () =>
      answered.has(request.raw),
    );
  }

  app.decorateRequest('caller');
  app.decorateRequest('member');
  app.decorate('countCall', countCall);

  const routes: RouteOptions[] = [];
  app.decorate('declaredRoutes', routes);
  app.addHook('onRoute', (route) => void routes.push(route));
  app.addHook('onReady', async () => {
    const open = routes.find(({ config }) => !config?.access);
    if (open) throw new Error(`${open.method} ${open.url} does not say who may use it`);
  });

  // Whoever can change nothing could not have made a key, and so reads none in a page or a reply. Streams are raw bytes.
  app.addHook('onSend', ({ member, raw }, _reply, payload, done) => {
    if (typeof payload === 'string' || !payload) answered.add(raw);
    const isRead = member && typeof payload === 'string' && onlyReads(raw);
    done(
      null,
      isRead && (!hasRole(member, 'member') || credentials.hasReadOnlyToken(raw)) ? hideKeys(payload) : payload,
    );
  });

  app.addHook('onRequest', async (request, reply) => {
    // Only the not-found handler has no access of its own.
    const { access = 'public', internal, ownToken } = request.routeOptions.config;
    if (ownToken && matchesHash(presentedToken(request.raw) ?? '', hashSecret(ownToken))) return;
    const isOperator = controlSockets.has(request.raw.socket);
    if (!isOperator && !internal) checkArrival(request, access);
    if (access === 'public') return;
    if (access === 'agent') {
      request.caller =
        (isOperator ? STDIO_CALLER : await credentials.agent(request.raw)) ??
        (await refuseUnknown(request, credentials.adviceForAgent(request.raw), credentials.challenge(request.raw)));
      if (!isOperator) watch(request, reply, access);
      return countCall(request);
    }
    const member = isOperator ? OPERATOR : await credentials.person(request.raw);
    if (!member && isPageVisit(request))
      return reply.header('cache-control', 'no-store').redirect(signInPath(request.url), 303);
    request.member = member ?? (await refuseUnknown(request, credentials.adviceForPerson(request.raw), 'Bearer'));
    if (!hasRole(request.member, access))
      throw new HttpError(403, 'E_DENIED', `This needs the ${access} role. Ask an owner.`);
    if (!isOperator) watch(request, reply, access);
  });
}
