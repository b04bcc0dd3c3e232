import * as openid from 'openid-client';
import type { Account } from './openid-members.ts';

export interface OpenidSettings {
  issuer: string;
  clientId: string;
  clientSecret?: string;
}

/** The values of one sign-in attempt, which are checked when the browser returns from the provider. */
export interface Attempt {
  redirectUri: string;
  state: string;
  nonce: string;
  verifier: string;
}

const TIMEOUT_SECONDS = 10;

/** Discovery is not cached: people sign in seldom, and a change at the provider then needs no restart. */
function discover({ issuer, clientId, clientSecret }: OpenidSettings): Promise<openid.Configuration> {
  const authenticate: openid.ClientAuth = (server, ...rest) => {
    if (!clientSecret) return openid.None()(server, ...rest);
    const takesBasic = server.token_endpoint_auth_methods_supported?.includes('client_secret_basic') ?? true;
    return (takesBasic ? openid.ClientSecretBasic : openid.ClientSecretPost)(clientSecret)(server, ...rest);
  };
  return openid.discovery(new URL(issuer), clientId, undefined, authenticate, {
    timeout: TIMEOUT_SECONDS,
    // The setting allows plain HTTP on loopback only.
    execute: issuer.startsWith('http:') ? [openid.allowInsecureRequests] : [],
  });
}

export async function beginAttempt(
  settings: OpenidSettings,
  redirectUri: string,
): Promise<{ url: URL; attempt: Attempt }> {
  const [state, nonce, verifier] = [openid.randomState(), openid.randomNonce(), openid.randomPKCECodeVerifier()];
  const url = openid.buildAuthorizationUrl(await discover(settings), {
    redirect_uri: redirectUri,
    scope: 'openid email',
    state,
    nonce,
    code_challenge: await openid.calculatePKCECodeChallenge(verifier),
    code_challenge_method: 'S256',
  });
  return { url, attempt: { redirectUri, state, nonce, verifier } };
}

export async function finishAttempt(settings: OpenidSettings, attempt: Attempt, path: string): Promise<Account> {
  const provider = await discover(settings);
  const tokens = await openid.authorizationCodeGrant(provider, new URL(path, attempt.redirectUri), {
    expectedState: attempt.state,
    expectedNonce: attempt.nonce,
    pkceCodeVerifier: attempt.verifier,
  });
  const claims = tokens.claims() as openid.IDToken;
  const mustAsk = claims.email_verified === undefined && provider.serverMetadata().userinfo_endpoint;
  const profile = mustAsk ? await openid.fetchUserInfo(provider, tokens.access_token, claims.sub) : claims;
  const isVerified = String(profile.email_verified) === 'true';
  return { issuer: claims.iss, subject: claims.sub, verifiedEmail: isVerified ? profile.email : undefined };
}
