import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import { BerthError, messageOf } from '../../../sandbox-image/protocol/errors.ts';
import type { Addresses } from '../../kernel/addresses.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Events } from '../../kernel/events.ts';
import { field } from '../../kernel/http/forms.ts';
import { sendPage } from '../../kernel/http/page.ts';
import { HostCookie, originOf } from '../../kernel/identity/cookies.ts';
import type { Members } from '../../kernel/identity/members.ts';
import type { Sessions } from '../../kernel/identity/sessions.ts';
import type { Vault } from '../../kernel/store/vault.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { MINUTE_MS } from '../../lib/time.ts';
import { HOME_PATH, localPath, PUBLIC_FORM, signIn } from './forms.ts';
import { invitationPage } from './invitation-routes.ts';
import type { Invitations } from './invitations.ts';
import type { Attempt } from './openid-client.ts';
import { invitedMember, memberFor } from './openid-members.ts';
import type { MembersSettings } from './settings.ts';
import { signInPage } from './sign-in-routes.ts';

const CALLBACK_PATH = '/sign-in/openid/callback';
const ATTEMPT_LIFETIME_MS = 15 * MINUTE_MS;
const SEALED_FOR = 'openid-attempt';
const ROUTE = { ...PUBLIC_FORM, config: { ...PUBLIC_FORM.config, rateLimit: { max: 60, timeWindow: MINUTE_MS } } };

/** Where a sign-in came from, and where it leads. */
interface Errand {
  next: string;
  invitation: string;
}

interface SignInState extends Errand {
  attempt: Attempt;
}

interface Dependencies {
  settings: MembersSettings;
  log: Logger;
  vault: Vault;
  audit: AuditLog;
  addresses: Addresses;
  members: Members;
  sessions: Sessions;
  events: Events;
}

/**
 * Sign-in through the team's OpenID provider. Its state is kept in a sealed cookie, so that a stranger cannot make the
 * server store anything.
 */
export function registerOpenid(app: FastifyInstance, deps: Dependencies, invitations: Invitations): void {
  const { settings, addresses, vault, audit, log } = deps;
  const { BERTH_OPENID_ISSUER: issuer, BERTH_OPENID_CLIENT_ID: clientId } = settings;
  if (!issuer && !clientId) return;
  if (!issuer || !clientId)
    throw new OperatorError('BERTH_OPENID_ISSUER and BERTH_OPENID_CLIENT_ID go together. Set both, or neither.');
  const provider = { issuer, clientId, clientSecret: settings.BERTH_OPENID_CLIENT_SECRET };
  const cookie = new HostCookie('berth_openid', addresses);

  function signInStateOf({ raw }: FastifyRequest): SignInState | undefined {
    try {
      return JSON.parse(vault.open(SEALED_FOR, Buffer.from(cookie.read(raw) ?? '', 'base64url')));
    } catch {
      return undefined;
    }
  }

  /** Shows again the page that the person came from, so that another try still carries their invitation. */
  function refuse(
    request: FastifyRequest,
    reply: FastifyReply,
    { next, invitation }: Errand,
    error: unknown,
  ): FastifyReply {
    const isRefusal = error instanceof BerthError;
    if (!isRefusal) log.warn(`Signing in through ${issuer} failed: ${messageOf(error)} ${Object(error).error ?? ''}`);
    const problem = isRefusal ? error.message : "Signing in through the provider failed. The server's log says why.";
    audit.record({ event: 'sign-in', address: request.ip, outcome: 'E_DENIED', detail: problem });
    const invitee = invitations.invitee(invitation);
    const page = invitee ? invitationPage(deps, invitation, invitee, problem) : signInPage(deps, next, '', problem);
    return sendPage(reply, page, isRefusal ? 403 : 502);
  }

  app.post('/sign-in/openid', ROUTE, async (request, reply) => {
    const errand = { next: localPath(field(request.body, 'next')), invitation: field(request.body, 'invitation') };
    try {
      const { beginAttempt } = await import('./openid-client.ts');
      const { url, attempt } = await beginAttempt(provider, originOf(request.raw, addresses) + CALLBACK_PATH);
      const saved: SignInState = { attempt, ...errand };
      const sealed = vault.seal(SEALED_FOR, JSON.stringify(saved)).toString('base64url');
      return reply.header('set-cookie', cookie.set(request.raw, sealed, ATTEMPT_LIFETIME_MS)).redirect(url.href, 303);
    } catch (error) {
      return refuse(request, reply, errand, error);
    }
  });

  app.get(CALLBACK_PATH, ROUTE, async (request, reply) => {
    const saved = signInStateOf(request);
    // Back, after a sign-in that worked, leads here again.
    if (!saved && deps.sessions.identify(request.raw)) return reply.redirect(HOME_PATH, 303);
    try {
      if (!saved || saved.attempt.state !== field(request.query, 'state'))
        throw new BerthError(
          'E_DENIED',
          'That sign-in was started too long ago, or in another browser. Try again, from your invitation link if you have one.',
        );
      if (field(request.query, 'error') === 'access_denied')
        throw new BerthError('E_DENIED', 'The provider did not let you in. Try again, or ask its administrator.');
      const { attempt, next, invitation } = saved;
      const { finishAttempt } = await import('./openid-client.ts');
      const account = await finishAttempt(provider, attempt, request.url);
      const member = invitation ? invitedMember(deps, invitations, invitation, account) : memberFor(deps, account);
      invitations.withdraw(member);
      // Cleared only now, so that a reload after a failure still knows the invitation.
      reply.header('set-cookie', cookie.clear(request.raw));
      return signIn(deps, request, reply, { member, method: 'openid', next });
    } catch (error) {
      return refuse(request, reply, saved ?? { next: HOME_PATH, invitation: '' }, error);
    }
  });
}
