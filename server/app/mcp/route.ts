import type { FastifyRequest, RouteShorthandOptions } from 'fastify';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { scopeIncludes } from '../../kernel/access/rights.ts';
import type { RouteDescription } from '../../kernel/http/route-description.ts';
import type { Caller } from '../../kernel/identity/caller.ts';

/** Room for a 10 MB file even where JSON's escapes triple it. */
export const MAX_BODY_BYTES = 32 * 1024 * 1024;

export function mcpRoute(openapi?: RouteDescription): Pick<RouteShorthandOptions, 'config' | 'bodyLimit'> {
  return { config: { access: 'agent', openapi }, bodyLimit: MAX_BODY_BYTES };
}

/** The request's caller, narrowed to one workspace if the address names one. */
export function callerOf({ caller, params }: FastifyRequest): Caller {
  const pinned = (params as { workspace?: string }).workspace?.toLowerCase();
  if (!pinned) return caller;
  if (!scopeIncludes(caller, pinned)) {
    throw new BerthError(
      'E_DENIED',
      'This token does not include the workspace in the address. Connect to /mcp, or ask for a wider token.',
    );
  }
  return { ...caller, defaultWorkspace: pinned, scope: { ...caller.scope, workspaces: [pinned] } };
}
