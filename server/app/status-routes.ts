import type { FastifyInstance } from 'fastify';
import { VERSION } from '../lib/version.ts';

export function registerStatusRoutes(app: FastifyInstance): void {
  app.get('/health', { config: { access: 'public', internal: true } }, async () => ({ status: 'ok' }));
  app.get('/', { config: { access: 'public' } }, async ({ headers }, reply) => {
    if (headers.accept?.includes('text/html')) return reply.redirect('/console');
    return {
      name: 'berth',
      version: VERSION,
      endpoints: { mcp: '/mcp', sse: '/sse', messages: '/messages', health: '/health' },
    };
  });
}
