import type { Core } from '../../app/kernel.ts';
import type { Feature } from '../../kernel/feature.ts';

export function apiFeature({ addresses }: Core): Feature {
  return {
    routes(app): void {
      app.get('/api/openapi.json', { config: { access: 'viewer' } }, async (_request, reply) => {
        const { openApiDocument } = await import('./openapi.ts');
        return reply.header('cache-control', 'no-store').send(openApiDocument(app, addresses.publicUrl));
      });
    },
  };
}
