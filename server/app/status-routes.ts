import type { FastifyInstance } from 'fastify';
import { VERSION } from '../lib/version.ts';

const HEALTH = { summary: 'Answer if the server is up', produces: 'application/json' };
const ROOT = { summary: "Give the server's name, version and MCP routes", produces: 'application/json' };

export function registerStatusRoutes(app: FastifyInstance): void {
  app.get('/health', { config: { access: 'public', internal: true, openapi: HEALTH } }, async () => ({ status: 'ok' }));
  app.get('/', { config: { access: 'public', openapi: ROOT } }, async ({ headers }, reply) => {
    if (headers.accept?.includes('text/html')) return reply.redirect('/console');
    return {
      name: 'berth',
      version: VERSION,
      endpoints: { mcp: '/mcp', sse: '/sse', messages: '/messages', health: '/health' },
    };
  });
}
