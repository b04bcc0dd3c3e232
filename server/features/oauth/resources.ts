import type { IncomingMessage } from 'node:http';
import type { Addresses } from '../../kernel/addresses.ts';
import { originOf } from '../../kernel/identity/cookies.ts';
import type { OauthSettings } from './settings.ts';

/** The one scope. What a grant reaches is the member's choice on the consent page, not the client's. */
export const SCOPE = 'mcp';
export const METADATA_PATH = '/.well-known/oauth-protected-resource';

const MCP_PATH = /^(?:\/sse|\/mcp(?:\/([\w.-]{1,100}))?)?\/?$/;

interface Dependencies {
  settings: OauthSettings;
  addresses: Addresses;
}

export function isMcpPath(path: string): boolean {
  return MCP_PATH.test(path);
}

/** The workspace that an MCP URL names, if it names one. */
export function workspaceOf(resource: string): string | undefined {
  return MCP_PATH.exec(new URL(resource).pathname)?.[1]?.toLowerCase();
}

/** The MCP URLs of this server, to which access tokens are bound. */
export class Resources {
  constructor(private readonly deps: Dependencies) {}

  get main(): string {
    return `${this.deps.addresses.publicUrl}/mcp`;
  }

  /**
   * The port must match too, so that another program on this machine cannot use a token here that was issued for it.
   */
  isOwn(resource: string): boolean {
    if (!URL.canParse(resource)) return false;
    const { origin, pathname } = new URL(resource);
    const { publicUrl, localUrl, port } = this.deps.addresses;
    const aliases = this.deps.settings.BERTH_ALLOWED_HOSTS.flatMap((host) => [
      `https://${host}`,
      `http://${host}:${port}`,
    ]);
    const origins = [publicUrl, localUrl, `http://localhost:${port}`, ...aliases];
    return isMcpPath(pathname) && origins.some((each) => each.toLowerCase() === origin);
  }

  /** Clients spell one server in several ways, even within one flow: bare, with `/mcp`, with a trailing slash. */
  canonical(resource: string): string {
    if (!this.isOwn(resource)) return resource;
    const workspace = workspaceOf(resource);
    return `${new URL(resource).origin}/mcp${workspace ? `/${workspace}` : ''}`;
  }

  /** The resource's URL as this request reached it, because a client compares it with the address that it was given. */
  asReached(request: IncomingMessage, path: string): string {
    return originOf(request, this.deps.addresses) + path;
  }

  metadataUrl(request: IncomingMessage): string {
    const path = (request.url ?? '').replace(/\/?(\?.*)?$/s, '');
    return this.asReached(request, METADATA_PATH + (isMcpPath(path) ? path : ''));
  }
}
