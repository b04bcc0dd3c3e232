import type { FastifyRequest } from 'fastify';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Caller } from '../../kernel/identity/caller.ts';

/** Room for a 10 MB file even where JSON's escapes triple it. */
export const MAX_BODY_BYTES = 32 * 1024 * 1024;

export const MCP_ROUTE = { config: { access: 'agent' }, bodyLimit: MAX_BODY_BYTES } as const;

/** The request's caller, narrowed to one workspace if the address names one. */
export function callerOf({ caller, params }: FastifyRequest): Caller {
  const pinned = (params as { workspace?: string }).workspace?.toLowerCase();
  if (!pinned) return caller;
  if (caller.scope.workspaces && !caller.scope.workspaces.includes(pinned)) {
    throw new BerthError(
      'E_DENIED',
      'This token does not include the workspace in the address. Connect to /mcp, or ask for a wider token.',
    );
  }
  return { ...caller, defaultWorkspace: pinned, scope: { ...caller.scope, workspaces: [pinned] } };
}
