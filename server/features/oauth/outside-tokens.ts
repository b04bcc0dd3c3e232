import type { IncomingMessage } from 'node:http';
import type { JWTPayload, JWTVerifyGetKey } from 'jose';
import type { Logger } from 'pino';
import { messageOf } from '../../../sandbox-image/protocol/errors.ts';
import type { Caller, Member } from '../../kernel/identity/caller.ts';
import type { TokenIssuer } from '../../kernel/identity/credentials.ts';
import type { Members } from '../../kernel/identity/members.ts';
import { type Tokens, workspaceIdsOf } from '../../kernel/identity/tokens.ts';
import { HttpError } from '../../lib/http-error.ts';
import { plainName } from './client-metadata.ts';
import type { Resources } from './resources.ts';
import type { OauthSettings } from './settings.ts';

const JWT_SHAPE = /^[\w-]+\.[\w-]+\.[\w-]+$/;
/** The codes of jose's errors when it cannot get the keys. A network error has no code of jose's. */
const KEYS_UNAVAILABLE = /^ERR_(JOSE_GENERIC|JWKS_TIMEOUT|JWKS_INVALID)$/;

interface Dependencies {
  settings: OauthSettings;
  log: Logger;
  members: Members;
  tokens: Tokens;
}

/** Access tokens of an outside authorization server. Each pair of member and client shows up as a grant. */
export class OutsideTokens implements TokenIssuer {
  private keys: JWTVerifyGetKey | undefined;

  constructor(
    private readonly deps: Dependencies,
    private readonly resources: Resources,
    private readonly issuer: string,
    private readonly jwksUrl: string,
  ) {}

  metadataUrl(request: IncomingMessage): string {
    return this.resources.metadataUrl(request);
  }

  async identify(token: string): Promise<Caller | undefined> {
    const claims = JWT_SHAPE.test(token) ? await this.verify(token) : undefined;
    if (!claims) return undefined;
    this.requireScopes(claims);
    return this.callerFor(this.memberNamedIn(claims), claims);
  }

  private async verify(token: string): Promise<JWTPayload | undefined> {
    const { createRemoteJWKSet, jwtVerify, errors } = await import('jose');
    const { settings, log } = this.deps;
    this.keys ??= createRemoteJWKSet(new URL(this.jwksUrl));
    const audience = settings.BERTH_OAUTH_AUDIENCE ?? this.resources.main;
    try {
      const options = { issuer: this.issuer, audience, requiredClaims: ['exp'], clockTolerance: 30 };
      return (await jwtVerify(token, this.keys, options)).payload;
    } catch (error) {
      log.debug(`An outside token was refused: ${messageOf(error)}`);
      if (error instanceof errors.JOSEError && !KEYS_UNAVAILABLE.test(error.code)) return undefined;
      // The status is 503, because on 401 a client would throw a good token away.
      throw new HttpError(503, 'E_UPSTREAM', 'The keys at BERTH_OAUTH_JWKS_URL could not be read. Try again shortly.');
    }
  }

  private requireScopes({ scope, scp }: JWTPayload): void {
    const needed = this.deps.settings.BERTH_OAUTH_SCOPES;
    const held = [scope, scp].flat().flatMap((each) => (typeof each === 'string' ? each.split(' ') : []));
    if (needed.every((each) => held.includes(each))) return;
    throw new HttpError(403, 'E_DENIED', `The token needs the scopes ${needed.join(', ')}. Connect again.`, {
      'www-authenticate': `Bearer error="insufficient_scope", scope="${needed.join(' ')}"`,
    });
  }

  private memberNamedIn(claims: JWTPayload): Member {
    const { members, settings } = this.deps;
    const claim = settings.BERTH_OAUTH_MEMBER_CLAIM;
    const named = claims[claim];
    const isEmail = claim === 'email';
    const counts = typeof named === 'string' && !(isEmail && String(claims.email_verified) === 'false');
    const member = counts && (isEmail ? members.byEmail(named) : members.find(named));
    if (member) return member;
    throw new HttpError(
      403,
      'E_DENIED',
      `The token's "${claim}" is unverified or no member's. Ask an owner to add you.`,
    );
  }

  /** Revoking a grant here ends the tokens issued so far. Only their issuer can stop further ones. */
  private callerFor(member: Member, { client_id, azp, iat = 0 }: JWTPayload): Caller | undefined {
    const { tokens } = this.deps;
    const name = String(client_id ?? azp ?? '');
    const clientId = `${this.issuer} ${name}`;
    const grants = tokens.grantsTo(clientId, member.id);
    if (grants.some(({ revokedAt }) => revokedAt !== null && iat * 1000 <= revokedAt)) return undefined;
    const [latest] = grants;
    if (latest?.revokedAt === null) return tokens.identifyGrant(latest.id);
    const limits = latest && { scope: JSON.parse(latest.scope), workspaceIds: workspaceIdsOf(latest) };
    return tokens.identifyGrant(
      tokens.create({ memberId: member.id, name: plainName(name), kind: 'grant', ...limits, clientId }).id,
    );
  }
}
