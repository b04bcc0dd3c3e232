import type { FastifyInstance } from 'fastify';
import type { Addresses } from '../../kernel/addresses.ts';
import { AUTH_METHODS, GRANT_TYPES, SIGNING_ALGORITHMS } from './client-metadata.ts';
import { openRoute } from './open-route.ts';
import { isMcpPath, METADATA_PATH, type Resources, SCOPE } from './resources.ts';

export const PATHS = {
  authorization: '/oauth/authorize',
  consent: '/oauth/consent',
  token: '/oauth/token',
  registration: '/oauth/register',
  revocation: '/oauth/revoke',
};

export function registerResourceMetadata(
  app: FastifyInstance,
  resources: Resources,
  issuer: () => string,
  scopes: string[],
): void {
  for (const url of [METADATA_PATH, `${METADATA_PATH}/*`]) {
    openRoute(app, {
      method: 'GET',
      url,
      handler(request, reply) {
        const rest = (request.params as { '*'?: string })['*'];
        const path = rest ? `/${rest}` : '';
        if (!isMcpPath(path)) return reply.callNotFound();
        return reply.send({
          resource: resources.asReached(request.raw, path),
          resource_name: 'Berth',
          authorization_servers: [issuer()],
          scopes_supported: scopes.length > 0 ? scopes : undefined,
          bearer_methods_supported: ['header'],
        });
      },
    });
  }
}

/**
 * Berth writes this document itself. The provider's own describes OpenID, and serving it would let any scanner make the
 * server load the provider.
 */
export function registerServerMetadata(app: FastifyInstance, addresses: Addresses): void {
  const path = '/.well-known/oauth-authorization-server';
  // Some clients append the MCP path, as they do for the resource's metadata.
  for (const url of [path, `${path}/mcp`]) {
    openRoute(app, {
      method: 'GET',
      url,
      handler: async () => ({
        issuer: addresses.publicUrl,
        authorization_endpoint: addresses.publicUrl + PATHS.authorization,
        token_endpoint: addresses.publicUrl + PATHS.token,
        registration_endpoint: addresses.publicUrl + PATHS.registration,
        revocation_endpoint: addresses.publicUrl + PATHS.revocation,
        scopes_supported: [SCOPE],
        response_types_supported: ['code'],
        response_modes_supported: ['query'],
        grant_types_supported: GRANT_TYPES,
        code_challenge_methods_supported: ['S256'],
        token_endpoint_auth_methods_supported: AUTH_METHODS,
        token_endpoint_auth_signing_alg_values_supported: SIGNING_ALGORITHMS,
        revocation_endpoint_auth_methods_supported: AUTH_METHODS,
        client_id_metadata_document_supported: true,
        authorization_response_iss_parameter_supported: true,
      }),
    });
  }
}
