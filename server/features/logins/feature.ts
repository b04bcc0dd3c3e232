import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { endpoint } from '../../kernel/http/endpoint.ts';
import { presentedToken } from '../../kernel/identity/credentials.ts';
import { LoginRequests } from './requests.ts';
import { type RouteDependencies, registerLoginRoutes } from './routes.ts';

const code = z.string().max(40);

/** A login works where static tokens are turned off, so no token may make one, and no login may renew itself. */
function requireBrowser({ raw }: FastifyRequest): void {
  if (presentedToken(raw)) throw new BerthError('E_DENIED', 'Only a person in the console can allow a login.');
}

/** `berth login`: the command line shows a code, and a person who is signed in to the console allows it. */
export const loginsFeature = defineFeature((deps: RouteDependencies) => {
  const requests = new LoginRequests();
  return {
    endpoints: [
      endpoint({
        method: 'GET',
        path: '/api/session/logins',
        access: 'viewer',
        summary: 'Say which command line waits under a code of `berth login`',
        input: { code },
        output: z.object({ device: z.string(), address: z.string(), isYourAddress: z.boolean(), askedAt: z.string() }),
        handle(input, { request }) {
          requireBrowser(request);
          const { device, address, createdAt } = requests.undecided(input.code);
          return { device, address, isYourAddress: address === request.ip, askedAt: new Date(createdAt).toISOString() };
        },
      }),
      endpoint({
        method: 'POST',
        path: '/api/session/logins',
        access: 'viewer',
        summary: 'Let that command line act as you, or refuse it',
        input: { code, allow: z.boolean() },
        output: z.object({ allowed: z.boolean() }),
        handle({ code: typed, allow }, { member, request, auditAs }) {
          auditAs({ allow });
          requireBrowser(request);
          const waiting = requests.undecided(typed);
          waiting.decision = { allow, memberId: member.id };
          auditAs({ allow, device: waiting.device, from: waiting.address });
          return { allowed: allow };
        },
      }),
    ],
    routes: (app) => registerLoginRoutes(app, deps, requests),
  };
});
