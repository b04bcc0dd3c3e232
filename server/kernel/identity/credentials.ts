import type { IncomingMessage } from 'node:http';
import { hostnameOf, isLoopback } from '../../lib/network/hostnames.ts';
import type { Settings } from '../settings/settings.ts';
import { type Caller, type Member, OWNER_ID } from './caller.ts';
import { onlyReads, type Sessions } from './sessions.ts';
import type { Tokens } from './tokens.ts';

/** Whoever can open the control socket can read the data folder, and so is the owner. */
export const OPERATOR: Member = { id: OWNER_ID, name: 'owner', role: 'owner' };
export const STDIO_CALLER: Caller = { id: 'stdio', name: 'stdio', member: OPERATOR, scope: {} };

/** Starts the id of a caller that stands for a member in person, and lasts as long as they are one. */
const IN_PERSON = 'member_';

const PROXY_HEADERS = ['forwarded', 'x-forwarded-for', 'x-forwarded-host', 'x-real-ip', 'cf-connecting-ip'];

/** An authorization server, whose access tokens agents may present. */
export interface TokenIssuer {
  identify(token: string): Promise<Caller | undefined> | Caller | undefined;
  /** Where a client that was refused learns how to get a token. */
  metadataUrl(request: IncomingMessage): string;
}

export function presentedToken({ headers }: IncomingMessage): string | undefined {
  const bearer = /^\s*bearer\s+(\S+)\s*$/i.exec(headers.authorization ?? '')?.[1];
  return bearer ?? (headers['x-api-key']?.toString().trim() || undefined);
}

/**
 * A loopback peer is not enough, because a tunnel also connects from there. It names the public host and adds
 * forwarding headers.
 */
function isFromThisMachine({ socket, headers }: IncomingMessage): boolean {
  const peer = socket.remoteAddress?.replace(/^::ffff:/, '') ?? '';
  return isLoopback(peer) && isLoopback(hostnameOf(headers.host)) && !PROXY_HEADERS.some((name) => name in headers);
}

function inPerson(member: Member): Caller {
  return { id: IN_PERSON + member.id, name: 'in person', member, scope: {} };
}

/** Says who a request is from. An agent's credential never works as a person's, nor the other way round. */
export class Credentials {
  private issuer: TokenIssuer | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly tokens: Tokens,
    private readonly sessions: Sessions,
  ) {}

  trust(issuer: TokenIssuer): void {
    this.issuer = issuer;
  }

  async agent(request: IncomingMessage): Promise<Caller | undefined> {
    const token = presentedToken(request);
    if (!token) return undefined;
    const holder = this.takesStaticTokens(request) ? this.tokens.identify(token, 'agent') : undefined;
    return holder ?? this.issuer?.identify(token);
  }

  /** An earlier caller as they are now, for work that outlives its request. Undefined once their access has ended. */
  current({ id }: Pick<Caller, 'id'>): Caller | undefined {
    if (!id.startsWith(IN_PERSON)) return id === STDIO_CALLER.id ? STDIO_CALLER : this.tokens.current(id);
    const member = this.sessions.memberWithId(id.slice(IN_PERSON.length));
    return member && inPerson(member);
  }

  /** For work that a person leaves behind, such as a job. It ends with their admin token, if they presented one. */
  callerFor(request: IncomingMessage, member: Member): Caller {
    const token = presentedToken(request);
    return (token && this.tokens.identify(token, 'admin')) || inPerson(member);
  }

  /** Whether the secret that a caller presented has been replaced since. */
  wasRotated({ id, issuedAt }: Caller): boolean {
    return this.current({ id })?.issuedAt !== issuedAt;
  }

  /** The holder of a login or an admin token, or else whoever is signed in. */
  async person(request: IncomingMessage): Promise<Member | undefined> {
    const token = presentedToken(request);
    if (!token) return this.sessions.identify(request);
    const holder =
      this.tokens.identify(token, 'login') ??
      (this.takesStaticTokens(request) ? this.tokens.identify(token, 'admin') : undefined);
    return holder?.scope.readOnly && !onlyReads(request) ? undefined : holder?.member;
  }

  hasReadOnlyToken(request: IncomingMessage): boolean {
    const token = presentedToken(request);
    return token !== undefined && this.tokens.identify(token, 'admin')?.scope.readOnly === true;
  }

  /** The `WWW-Authenticate` header of a refusal on an MCP route. */
  challenge(request: IncomingMessage): string {
    const parameters = [
      'realm="berth"',
      presentedToken(request) && 'error="invalid_token"',
      this.issuer && `resource_metadata="${this.issuer.metadataUrl(request)}"`,
    ];
    return `Bearer ${parameters.filter(Boolean).join(', ')}`;
  }

  adviceForAgent(request: IncomingMessage): string {
    if (!this.takesStaticTokens(request))
      return 'Connect with OAuth: static tokens work only on the server itself (BERTH_PUBLIC_TOKENS).';
    return 'A valid token is needed, as "Authorization: Bearer <token>" or "x-api-key: <token>". It may have expired or been revoked.';
  }

  adviceForPerson(request: IncomingMessage): string {
    if (!presentedToken(request))
      return "Sign in, or send an admin token. With a sign-in, changes are taken from Berth's own pages only.";
    if (!this.takesStaticTokens(request))
      return 'Sign in: admin tokens work only on the server itself (BERTH_PUBLIC_TOKENS).';
    return "This needs a valid admin token, and for a change one that is not read-only. An agent's token does not work here.";
  }

  private takesStaticTokens(request: IncomingMessage): boolean {
    return this.settings.BERTH_PUBLIC_TOKENS || isFromThisMachine(request);
  }
}
