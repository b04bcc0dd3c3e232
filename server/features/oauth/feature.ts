import formBody from '@fastify/formbody';
import type { Core } from '../../app/kernel.ts';
import type { Feature } from '../../kernel/feature.ts';
import { statusOf, type TokenRecord } from '../../kernel/identity/tokens.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { Clients } from './clients.ts';
import { registerConsent } from './consent.ts';
import { registerResourceMetadata, registerServerMetadata } from './metadata.ts';
import { OutsideTokens } from './outside-tokens.ts';
import { ProviderHost } from './provider-host.ts';
import { Records } from './records.ts';
import { Resources, SCOPE } from './resources.ts';
import { registerProtocolRoutes } from './routes.ts';

function reconnectAdvice(grants: TokenRecord[], mcpUrl: string): string {
  const clients = grants.map(({ name, memberName }) => `${name} (${memberName})`).join(', ');
  return `The server's address has changed. Connect these clients again, to ${mcpUrl}: ${clients}`;
}

function builtInServer(core: Core, resources: Resources): Feature {
  const { credentials, tokens, addresses, events, audit, log } = core;
  const records = new Records(core);
  const clients = new Clients(core, records);
  const host = new ProviderHost({ core, records, clients, resources });
  credentials.trust({
    identify(token) {
      const grant = records.grantOfAccessToken(token);
      return grant && resources.isOwn(grant.resource) ? tokens.identifyGrant(grant.id) : undefined;
    },
    metadataUrl: (request) => resources.metadataUrl(request),
  });

  function strandedGrants(): TokenRecord[] {
    // A tunnel that has yet to report its address may well still have the old one.
    if (addresses.publicUrl === addresses.localUrl) return [];
    return tokens
      .all()
      .filter((each) => each.resource && statusOf(each) === 'active' && !resources.isOwn(each.resource));
  }

  // A quick tunnel's name never comes back, and clients go on sending their tokens to whoever has it next.
  addresses.on('changed', () => {
    const stranded = strandedGrants();
    if (stranded.length === 0) return;
    for (const { id, name, memberName } of stranded) {
      tokens.revoke(id);
      audit.record({ event: 'grant.revoked', member: memberName, token: name, tokenId: id, detail: 'address changed' });
    }
    events.emit('accessChanged');
    log.warn(reconnectAdvice(stranded, resources.main));
  });

  return {
    async routes(app): Promise<void> {
      await app.register(formBody);
      registerResourceMetadata(app, resources, () => addresses.publicUrl, [SCOPE]);
      registerServerMetadata(app, addresses);
      registerProtocolRoutes(app, host, clients, resources);
      registerConsent(app, core, host, clients);
    },
    banner(): string[] {
      const stranded = strandedGrants();
      return stranded.length > 0 ? [`OAuth       ${reconnectAdvice(stranded, resources.main)}`] : [];
    },
  };
}

export function oauthFeature(core: Core): Feature {
  const { BERTH_OAUTH, BERTH_OAUTH_ISSUER: issuer, BERTH_OAUTH_JWKS_URL: jwksUrl, BERTH_OAUTH_SCOPES } = core.settings;
  if (!BERTH_OAUTH) return {};
  const resources = new Resources(core);
  if (!issuer && !jwksUrl) return builtInServer(core, resources);
  if (!issuer || !jwksUrl)
    throw new OperatorError('BERTH_OAUTH_ISSUER and BERTH_OAUTH_JWKS_URL go together. Set both, or neither.');
  core.credentials.trust(new OutsideTokens(core, resources, issuer, jwksUrl));
  return { routes: (app) => registerResourceMetadata(app, resources, () => issuer, BERTH_OAUTH_SCOPES) };
}
