import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Interaction, InteractionResults } from 'oidc-provider';
import type { Guard } from '../../kernel/access/guard.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import { field, fieldValues } from '../../kernel/http/forms.ts';
import { sendPage } from '../../kernel/http/page.ts';
import type { Scope } from '../../kernel/identity/caller.ts';
import type { Tokens } from '../../kernel/identity/tokens.ts';
import { DAY_MS, MINUTE_MS } from '../../lib/time.ts';
import { InvalidClient } from './client-metadata.ts';
import { FlowCookies } from './flow-cookies.ts';
import { PATHS } from './metadata.ts';
import { answeredPage, CLOSED_PAGE, type Consent, consentPage, OFFERED_GROUPS, redirectHostOf } from './pages.ts';
import type { ProviderHost, ProviderParts } from './provider-host.ts';
import { workspaceOf } from './resources.ts';

/** A grant whose code is never exchanged expires after this. Each refresh token extends the grant to its own expiry. */
const UNCLAIMED_GRANT_MS = 10 * MINUTE_MS;

/** What a member answered on a consent page. It outlives the request, for Back and for a form that is sent twice. */
interface Answer {
  memberId: string;
  clientName: string;
  isAllowed: boolean;
}

interface Dependencies {
  audit: AuditLog;
  tokens: Tokens;
  guard: Guard;
}

function chosenScope({ workspaces, pinned }: Consent, form: unknown): Scope {
  const ticked = workspaces.filter((name) => fieldValues(form, 'workspace').includes(name));
  const reachesAll = field(form, 'reach') === 'all' && fieldValues(form, 'workspace').length === 0;
  const chosen = reachesAll ? undefined : ticked;
  const groups = OFFERED_GROUPS.filter((group) => fieldValues(form, 'group').includes(group));
  return {
    workspaces: pinned ? [pinned] : chosen,
    groups: groups.length === OFFERED_GROUPS.length ? undefined : groups,
    readOnly: field(form, 'access') !== 'full' || undefined,
    compact: field(form, 'compact') === 'yes' || undefined,
  };
}

export function registerConsent(
  app: FastifyInstance,
  deps: Dependencies,
  host: ProviderHost,
  { clients, records }: Pick<ProviderParts, 'clients' | 'records'>,
): void {
  const { guard, tokens, audit } = deps;
  const url = `${PATHS.consent}/:uid`;
  const route = { config: { access: 'viewer' }, bodyLimit: 64 * 1024 } as const;

  /** The pending authorization is found by the browser's cookie, so a consent URL does not work for anyone else. */
  async function pending(request: FastifyRequest, reply: FastifyReply): Promise<[Consent, Interaction] | []> {
    const { member } = request;
    const uid = field(request.params, 'uid');
    const provider = await host.current();
    const isOwn = new FlowCookies(provider.issuer).has(provider.app.createContext(request.raw, reply.raw), uid);
    const interaction = isOwn ? await provider.Interaction.find(uid) : undefined;
    const client = interaction && (await clients.find(field(interaction.params, 'client_id')));
    if (!client) return [];
    const names = guard.visibleTo(member).map(({ name }) => name);
    const pinned = workspaceOf(field(interaction.params, 'resource'));
    if (pinned && !names.includes(pinned))
      throw new InvalidClient(`The client's address names the workspace "${pinned}", and you have none of that name.`);
    const redirectUri = field(interaction.params, 'redirect_uri');
    const path = `${PATHS.consent}/${interaction.uid}`;
    return [{ member, client, redirectUri, path, workspaces: names, pinned }, interaction];
  }

  function grant({ member, client, redirectUri }: Consent, resource: string, scope: Scope, address: string): string {
    const { client_id: clientId, client_name: name } = client;
    const redirectHost = redirectHostOf(redirectUri);
    const expiresAt = Date.now() + UNCLAIMED_GRANT_MS;
    const { id } = tokens.create({
      memberId: member.id,
      name,
      kind: 'grant',
      scope,
      expiresAt,
      redirectHost,
      resource,
      clientId,
    });
    clients.approve(clientId);
    audit.record({
      event: 'grant.created',
      member: member.name,
      token: name,
      tokenId: id,
      address,
      input: scope,
      detail: redirectHost,
    });
    return id;
  }

  function answerOf({ member, params }: FastifyRequest): Answer | undefined {
    const answer = records.find<Answer>('Answer', field(params, 'uid'))?.payload;
    return answer?.memberId === member.id ? answer : undefined;
  }

  function sendClosed(request: FastifyRequest, reply: FastifyReply): FastifyReply {
    const answer = answerOf(request);
    return answer
      ? sendPage(reply, answeredPage(answer.clientName, answer.isAllowed))
      : sendPage(reply, CLOSED_PAGE, 400);
  }

  app.get(url, route, async (request, reply) => {
    const [consent, interaction] = await pending(request, reply);
    if (!consent || !interaction) return sendClosed(request, reply);
    // An answer that has not reached the client yet goes on its way, and is not asked for again.
    return answerOf(request) ? reply.redirect(interaction.returnTo, 303) : sendPage(reply, consentPage(consent));
  });

  app.post(url, route, async (request, reply) => {
    const [consent, interaction] = await pending(request, reply);
    if (!consent || !interaction) return sendClosed(request, reply);
    if (answerOf(request)) return reply.redirect(interaction.returnTo, 303);
    const isAllowed = field(request.body, 'decision') === 'allow';
    let result: InteractionResults = { error: 'access_denied', error_description: 'The member did not allow it.' };
    if (isAllowed) {
      const scope = chosenScope(consent, request.body);
      if (scope.workspaces?.length === 0 || scope.groups?.length === 0)
        return sendPage(
          reply,
          consentPage(consent, scope, 'Choose at least one workspace and one group of tools.'),
          400,
        );
      const grantId = grant(consent, field(interaction.params, 'resource'), scope, request.ip);
      result = { login: { accountId: consent.member.id, remember: false }, consent: { grantId } };
    }
    const answer: Answer = { memberId: consent.member.id, clientName: consent.client.client_name, isAllowed };
    records.save('Answer', interaction.uid, answer, DAY_MS);
    interaction.result = result;
    await interaction.persist();
    return reply.redirect(interaction.returnTo, 303);
  });
}
