import formBody from '@fastify/formbody';
import type { Logger } from 'pino';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Addresses } from '../../kernel/addresses.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature, type Feature } from '../../kernel/feature.ts';
import type { Credentials } from '../../kernel/identity/credentials.ts';
import type { Members } from '../../kernel/identity/members.ts';
import { statusOf, type TokenRecord, type Tokens } from '../../kernel/identity/tokens.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { KeyValueStore } from '../../kernel/store/key-value-store.ts';
import type { Vault } from '../../kernel/store/vault.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { Clients } from './clients.ts';
import { registerConsent } from './consent.ts';
import { registerResourceMetadata, registerServerMetadata } from './metadata.ts';
import { OutsideTokens } from './outside-tokens.ts';
import { ProviderHost } from './provider-host.ts';
import { Records } from './records.ts';
import { Resources, SCOPE } from './resources.ts';
import { registerProtocolRoutes } from './routes.ts';
import type { OauthSettings } from './settings.ts';

interface Dependencies {
  settings: OauthSettings;
  log: Logger;
  database: Database;
  keyValues: KeyValueStore;
  vault: Vault;
  audit: AuditLog;
  addresses: Addresses;
  members: Members;
  tokens: Tokens;
  credentials: Credentials;
  guard: Guard;
  events: Events;
}

function reconnectAdvice(grants: TokenRecord[], mcpUrl: string): string {
  const clients = grants.map(({ name, memberName }) => `${name} (${memberName})`).join(', ');
  return `The server's address has changed. Connect these clients again, to ${mcpUrl}: ${clients}`;
}

function builtInServer(deps: Dependencies, resources: Resources): Feature {
  const { credentials, tokens, addresses, events, audit, log } = deps;
  const records = new Records(deps);
  const clients = new Clients(deps, records);
  const host = new ProviderHost({ deps, records, clients, resources });
  credentials.trust({
    identify(token) {
      const grant = records.grantOfAccessToken(token);
      return grant && resources.isOwn(grant.resource) ? tokens.identifyGrant(grant.id) : undefined;
    },
    metadataUrl: (request) => resources.metadataUrl(request),
  });

  function strandedGrants(): TokenRecord[] {
    // Nothing counts as moved until a tunnel has reported its address, because it may still have the old one.
    if (addresses.publicUrl === addresses.localUrl) return [];
    return tokens
      .all()
      .filter((each) => each.resource && statusOf(each) === 'active' && !resources.isOwn(each.resource));
  }

  // Grants for an old address are revoked, because clients keep sending their tokens to whoever gets that hostname
  // next.
  events.on('address.changed', () => {
    const stranded = strandedGrants();
    if (stranded.length === 0) return;
    for (const { id, name, memberName } of stranded) {
      tokens.revoke(id);
      audit.record({ event: 'grant.revoked', member: memberName, token: name, tokenId: id, detail: 'address changed' });
    }
    events.emit('access.changed');
    log.warn(reconnectAdvice(stranded, resources.main));
  });

  return {
    async routes(app): Promise<void> {
      await app.register(formBody);
      registerResourceMetadata(app, resources, () => addresses.publicUrl, [SCOPE]);
      registerServerMetadata(app, addresses);
      registerProtocolRoutes(app, host, clients, resources);
      registerConsent(app, deps, host, { clients, records });
    },
    banner(): string[] {
      const stranded = strandedGrants();
      return stranded.length > 0 ? [`OAuth       ${reconnectAdvice(stranded, resources.main)}`] : [];
    },
  };
}

export const oauthFeature = defineFeature((deps: Dependencies): Pick<Feature, 'routes' | 'banner'> => {
  const { BERTH_OAUTH, BERTH_OAUTH_ISSUER: issuer, BERTH_OAUTH_JWKS_URL: jwksUrl, BERTH_OAUTH_SCOPES } = deps.settings;
  if (!BERTH_OAUTH) return {};
  const resources = new Resources(deps);
  if (!issuer && !jwksUrl) return builtInServer(deps, resources);
  if (!issuer || !jwksUrl)
    throw new OperatorError('BERTH_OAUTH_ISSUER and BERTH_OAUTH_JWKS_URL go together. Set both, or neither.');
  deps.credentials.trust(new OutsideTokens(deps, resources, issuer, jwksUrl));
  return { routes: (app) => registerResourceMetadata(app, resources, () => issuer, BERTH_OAUTH_SCOPES) };
});
