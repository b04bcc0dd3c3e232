import type { IncomingMessage } from 'node:http';
import type { Caller, Member } from './caller.ts';
import { OWNER_ID, type Tokens } from './tokens.ts';

/** Whoever can open the control socket can read the data folder, and so is the owner. */
export const OPERATOR: Member = { id: OWNER_ID, name: 'owner', role: 'owner' };
export const STDIO_CALLER: Caller = { id: 'stdio', name: 'stdio', member: OPERATOR, scope: {} };

export function presentedToken({ headers }: IncomingMessage): string | undefined {
  const bearer = /^\s*bearer\s+(\S+)\s*$/i.exec(headers.authorization ?? '')?.[1];
  return bearer ?? (headers['x-api-key']?.toString().trim() || undefined);
}

/** Says who a request is from. An agent's credential is never a person's, nor the other way round. */
export class Credentials {
  constructor(private readonly tokens: Tokens) {}

  async agent(request: IncomingMessage): Promise<Caller | undefined> {
    const token = presentedToken(request);
    return token ? this.tokens.identify(token, 'agent') : undefined;
  }

  async person(request: IncomingMessage): Promise<Member | undefined> {
    const token = presentedToken(request);
    return token ? this.tokens.identify(token, 'admin')?.member : undefined;
  }

  /** The `WWW-Authenticate` header of a refusal on an MCP route. */
  challenge(_request: IncomingMessage): string {
    return 'Bearer realm="berth"';
  }
}
