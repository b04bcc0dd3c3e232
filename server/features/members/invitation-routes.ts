import type { FastifyInstance } from 'fastify';
import type { Core } from '../../app/kernel.ts';
import { html, type Page, sendPage } from '../../kernel/http/page.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import { field, HOME_PATH, PUBLIC_FORM, problemNotice, providerButton, signIn } from './forms.ts';
import type { Invitations } from './invitations.ts';
import { hashPassword, passwordProblem, SHORTEST_PASSWORD } from './passwords.ts';

const SPENT_PAGE: Page = {
  title: 'This link no longer works',
  body: html`<p>It was used, replaced by a newer one, or is over a week old. An owner can make another with
<code>berth member invite</code>.</p><a class="button" href="/sign-in">Sign in</a>`,
};

function invitationPage({ settings }: Core, invitation: string, { name, role }: Member, problem?: string): Page {
  return {
    formTargets: 'any',
    title: 'Choose a password',
    body: html`<p>You will sign in with this name, in the ${role} role.</p>${problemNotice(problem)}
<form method="post"><label>Name<input name="name" value="${name}" autocomplete="username" readonly></label>
<label>Password <span class="muted">(${SHORTEST_PASSWORD} characters or more)</span>
<input name="password" type="password" autocomplete="new-password" minlength="${SHORTEST_PASSWORD}" required autofocus></label>
<button>Save and sign in</button></form>${providerButton(settings, { invitation })}`,
  };
}

export function registerInvitations(app: FastifyInstance, core: Core, invitations: Invitations): void {
  const { members, sessions, events } = core;

  // Looking does not use the link up: chat programs fetch it to unfurl it.
  app.get('/invite/:secret', PUBLIC_FORM, (request, reply) => {
    const secret = field(request.params, 'secret');
    const member = invitations.invitee(secret);
    return member ? sendPage(reply, invitationPage(core, secret, member)) : sendPage(reply, SPENT_PAGE, 404);
  });

  app.post('/invite/:secret', PUBLIC_FORM, async (request, reply) => {
    const secret = field(request.params, 'secret');
    const password = field(request.body, 'password');
    const member = invitations.invitee(secret);
    if (!member) return sendPage(reply, SPENT_PAGE, 404);
    const problem = passwordProblem(password);
    if (problem) return sendPage(reply, invitationPage(core, secret, member, problem), 400);

    const hash = await hashPassword(password);
    if (!invitations.redeem(secret)) return sendPage(reply, SPENT_PAGE, 404);
    members.setPasswordHash(member, hash);
    sessions.endAllOf(member);
    events.emit('accessChanged');
    return signIn(core, request, reply, { member, method: 'invitation', next: HOME_PATH });
  });
}
