import type { FastifyInstance } from 'fastify';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Events } from '../../kernel/events.ts';
import { field, problemNotice } from '../../kernel/http/forms.ts';
import { html, type Page, sendPage } from '../../kernel/http/page.ts';
import type { Members } from '../../kernel/identity/members.ts';
import type { Sessions } from '../../kernel/identity/sessions.ts';
import { MINUTE_MS } from '../../lib/time.ts';
import { localPath, PUBLIC_FORM, providerButton, signIn } from './forms.ts';
import { matchesPassword } from './passwords.ts';
import type { MembersSettings } from './settings.ts';

const TRIES_A_MINUTE_FROM_AN_ADDRESS = 20;
/** Higher than the limit for one address, so that one stranger cannot lock a member out. */
const MEMBER_TRIES_PER_MINUTE = 60;

interface Dependencies {
  settings: MembersSettings;
  audit: AuditLog;
  members: Members;
  sessions: Sessions;
  events: Events;
}

export function signInPage({ settings }: Dependencies, next: string, name = '', problem?: string): Page {
  return {
    title: 'Sign in',
    // Any target is allowed, because the page after sign-in may redirect again, such as to a preview's origin.
    formTargets: 'any',
    body: html`${problemNotice(problem)}
<form method="post" action="/sign-in"><input type="hidden" name="next" value="${next}">
<label>Name or email<input name="name" value="${name}" autocomplete="username" autocapitalize="none" required autofocus></label>
<label>Password<input name="password" type="password" autocomplete="current-password" required></label>
<button>Sign in</button></form>${providerButton(settings, { next })}
<p class="muted">No password, or forgot it? An owner can make you a link with <code>berth member invite</code>.</p>`,
  };
}

export function registerSignIn(app: FastifyInstance, deps: Dependencies): void {
  const { members, sessions, audit, events } = deps;
  const limits = [
    app.createRateLimit({ max: TRIES_A_MINUTE_FROM_AN_ADDRESS, timeWindow: MINUTE_MS }),
    app.createRateLimit({
      max: MEMBER_TRIES_PER_MINUTE,
      timeWindow: MINUTE_MS,
      keyGenerator: ({ body }) => field(body, 'name').trim().toLowerCase().slice(0, 254),
    }),
  ];

  app.get('/sign-in', PUBLIC_FORM, (request, reply) => {
    const next = localPath(field(request.query, 'next'));
    return sessions.identify(request.raw) ? reply.redirect(next, 303) : sendPage(reply, signInPage(deps, next));
  });

  app.post('/sign-in', PUBLIC_FORM, async (request, reply) => {
    const name = field(request.body, 'name');
    const next = localPath(field(request.body, 'next'));
    for (const limit of limits) {
      const count = await limit(request);
      if (count.isAllowed || !count.isExceeded) continue;
      reply.header('retry-after', count.ttlInSeconds);
      return sendPage(reply, signInPage(deps, next, name, `Too many tries. Wait ${count.ttlInSeconds} seconds.`), 429);
    }
    const member = members.find(name);
    const matches = await matchesPassword(field(request.body, 'password'), member?.passwordHash);
    // The hash is compared again, because the password may have been replaced during the check.
    if (member && matches && members.byId(member.id)?.passwordHash === member.passwordHash)
      return signIn(deps, request, reply, { member, method: 'password', next });
    // The typed name is never logged, because it is often a password in the wrong box.
    audit.record({ event: 'sign-in', member: member?.name, address: request.ip, outcome: 'E_DENIED' });
    return sendPage(reply, signInPage(deps, next, name, 'That name and password do not match.'), 401);
  });

  app.post('/sign-out', PUBLIC_FORM, (request, reply) => {
    reply.header('set-cookie', sessions.end(request.raw));
    events.emit('access.changed');
    return reply.redirect(`/sign-in?${new URLSearchParams({ next: localPath(field(request.body, 'next')) })}`, 303);
  });
}
