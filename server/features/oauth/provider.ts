import { generateKeyPairSync } from 'node:crypto';
import Provider, { type Configuration, errors, type ResourceServer } from 'oidc-provider';
import { renderPage } from '../../kernel/http/page.ts';
import { newSecret } from '../../lib/ids.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../lib/time.ts';
import { adapterFor } from './adapters.ts';
import { AUTH_METHODS, GRANT_TYPES, SIGNING_ALGORITHMS } from './client-metadata.ts';
import { FlowCookies } from './flow-cookies.ts';
import { PATHS } from './metadata.ts';
import { failurePage } from './pages.ts';
import type { ProviderParts, RequestKind } from './provider-host.ts';
import { SCOPE } from './resources.ts';

function cookieSettings(issuer: string, key: string): Configuration['cookies'] {
  const prefixed = (prefix: string, name: string): string => (issuer.startsWith('https:') ? prefix + name : name);
  const options = { httpOnly: true, sameSite: 'lax', path: '/' } as const;
  return {
    keys: [key],
    long: options,
    short: options,
    names: {
      session: prefixed('__Host-', 'berth_oauth_session'),
      interaction: prefixed('__Host-', 'berth_oauth'),
      // Uses `__Secure-`, because the provider gives this cookie a path, which `__Host-` forbids.
      resume: prefixed('__Secure-', 'berth_oauth_resume'),
    },
  };
}

function configuration(issuer: string, parts: ProviderParts, requests: RequestKind): Configuration {
  const { deps, resources } = parts;
  const off = { enabled: false };
  return {
    adapter: (model) => adapterFor(model, parts, requests),
    findAccount: (_context, id) => deps.members.byId(id) && { accountId: id, claims: () => ({ sub: id }) },
    cookies: cookieSettings(
      issuer,
      deps.keyValues.getOrCreate('oauth-cookie-key', () => newSecret('key')),
    ),
    // A throwaway key. The provider requires one for ID tokens, but Berth issues none.
    jwks: { keys: [generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ format: 'jwk' })] },
    routes: { authorization: PATHS.authorization, token: PATHS.token, revocation: PATHS.revocation },
    interactions: {
      url(context, { uid }): string {
        new FlowCookies(issuer).add(context, uid);
        return `${PATHS.consent}/${uid}`;
      },
    },
    responseTypes: ['code'],
    pkce: { methods: ['S256'], required: () => true },
    clientAuthMethods: [...AUTH_METHODS],
    enabledJWA: { clientAuthSigningAlgValues: [...SIGNING_ALGORITHMS] },
    clientDefaults: {
      // Lets a loopback redirect take any port, and makes every authorization ask for consent.
      application_type: 'native',
      grant_types: GRANT_TYPES,
      id_token_signed_response_alg: 'ES256',
    },
    features: {
      devInteractions: off,
      userinfo: off,
      rpInitiatedLogout: off,
      pushedAuthorizationRequests: off,
      revocation: { enabled: true },
      resourceIndicators: {
        defaultResource: () => resources.main,
        useGrantedResource: () => true,
        getResourceServerInfo(_context, resource): ResourceServer {
          if (resources.isOwn(resource)) return { scope: SCOPE, accessTokenFormat: 'opaque' };
          throw new errors.InvalidTarget(`tokens are issued for ${resources.main} only`);
        },
      },
    },
    issueRefreshToken: () => true,
    rotateRefreshToken: true,
    expiresWithSession: () => false,
    ttl: {
      AccessToken: HOUR_MS / 1000,
      RefreshToken: (30 * DAY_MS) / 1000,
      AuthorizationCode: (5 * MINUTE_MS) / 1000,
      Interaction: HOUR_MS / 1000,
      Session: HOUR_MS / 1000,
    },
    renderError(context, { error, error_description }): void {
      const { headers, markup } = renderPage(failurePage(String(error_description ?? error)));
      context.set(headers);
      context.body = markup;
    },
  };
}

export function createProvider(issuer: string, parts: ProviderParts, requests: RequestKind): Provider {
  const provider = new Provider(issuer, configuration(issuer, parts, requests));
  provider.proxy = true;
  provider.on('server_error', (_context, error) => parts.deps.log.error({ err: error }, 'OAuth failed'));
  // Turns off the provider's check of redirect addresses, which would refuse `cursor://`. They were checked when the
  // client was stored.
  const { Schema } = provider.Client as unknown as { Schema: { prototype: { redirectUris(): void } } };
  Schema.prototype.redirectUris = () => {};
  return provider;
}
