import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Events } from '../../kernel/events.ts';
import { field, problemNotice } from '../../kernel/http/forms.ts';
import { html, type Page, sendPage } from '../../kernel/http/page.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import type { Members } from '../../kernel/identity/members.ts';
import type { Sessions } from '../../kernel/identity/sessions.ts';
import { HOME_PATH, PUBLIC_FORM, providerButton, signIn } from './forms.ts';
import type { Invitations } from './invitations.ts';
import { hashPassword, passwordProblem, SHORTEST_PASSWORD } from './passwords.ts';
import type { MembersSettings } from './settings.ts';

const SPENT_PAGE: Page = {
  title: 'This link no longer works',
  body: html`<p>It was used, replaced by a newer one, or is over a week old. An owner can make another with
<code>berth member invite</code>.</p><a class="button" href="/sign-in">Sign in</a>`,
};

interface Dependencies {
  settings: MembersSettings;
  audit: AuditLog;
  members: Members;
  sessions: Sessions;
  events: Events;
}

function acceptedPage({ name }: Member): Page {
  return {
    title: 'You are signed in',
    body: html`<p>You have accepted this invitation, and sign in as <strong>${name}</strong> from now on.</p>
<a class="button" href="${HOME_PATH}">Open the console</a>`,
  };
}

export function invitationPage(
  { settings }: Dependencies,
  invitation: string,
  { name, role }: Member,
  problem?: string,
): Page {
  return {
    formTargets: 'any',
    title: 'Choose a password',
    body: html`<p>You will sign in with this name, in the ${role} role.</p>${problemNotice(problem)}
<form method="post" action="/invite/${invitation}"><label>Name<input name="name" value="${name}" autocomplete="username" readonly></label>
<label>Password <span class="muted">(${SHORTEST_PASSWORD} characters or more)</span>
<input name="password" type="password" autocomplete="new-password" minlength="${SHORTEST_PASSWORD}" required autofocus></label>
<button>Save and sign in</button></form>${providerButton(settings, { invitation })}`,
  };
}

export function registerInvitations(app: FastifyInstance, deps: Dependencies, invitations: Invitations): void {
  const { members, sessions, events } = deps;

  /** Whoever has just used the link, and comes back to it or sends its form again, has not failed. */
  function answerSpent(request: FastifyRequest, reply: FastifyReply): FastifyReply {
    const member = invitations.usedBy(field(request.params, 'secret'));
    // The form holds a name and a password, so the sign-in route can check it, within its own limits.
    if (member && field(request.body, 'name') === member.name) return reply.redirect('/sign-in', 307);
    if (member && sessions.identify(request.raw)?.id === member.id) return sendPage(reply, acceptedPage(member));
    return sendPage(reply, SPENT_PAGE, 404);
  }

  // A GET does not use up the invitation link, because chat programs fetch links to show a preview.
  app.get('/invite/:secret', PUBLIC_FORM, (request, reply) => {
    const secret = field(request.params, 'secret');
    const member = invitations.invitee(secret);
    return member ? sendPage(reply, invitationPage(deps, secret, member)) : answerSpent(request, reply);
  });

  app.post('/invite/:secret', PUBLIC_FORM, async (request, reply) => {
    const secret = field(request.params, 'secret');
    const password = field(request.body, 'password');
    const member = invitations.invitee(secret);
    if (!member) return answerSpent(request, reply);
    const problem = passwordProblem(password);
    if (problem) return sendPage(reply, invitationPage(deps, secret, member, problem), 400);

    const hash = await hashPassword(password);
    if (!invitations.redeem(secret)) return answerSpent(request, reply);
    members.setPasswordHash(member, hash);
    sessions.endAllOf(member);
    events.emit('access.changed');
    return signIn(deps, request, reply, { member, method: 'invitation', next: HOME_PATH });
  });
}
