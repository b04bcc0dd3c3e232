import type { FastifyInstance, RouteOptions } from 'fastify';

export const CORS_HEADERS = {
  'access-control-allow-origin': '*',
  'access-control-allow-headers': 'authorization, content-type, mcp-protocol-version',
};

/** A route that clients call without cookies, from a web page of any origin too. */
export function openRoute(app: FastifyInstance, route: RouteOptions): void {
  const config = { access: 'public' } as const;
  app.route({
    ...route,
    config: { ...route.config, ...config },
    onSend: async (_request, reply) => void reply.headers({ ...CORS_HEADERS, 'cache-control': 'no-store' }),
  });
  app.options(route.url, { config }, (_request, reply) => reply.headers(CORS_HEADERS).code(204).send());
}
