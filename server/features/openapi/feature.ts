import type { Addresses } from '../../kernel/addresses.ts';
import { defineFeature } from '../../kernel/feature.ts';

interface Dependencies {
  addresses: Addresses;
}

export const openapiFeature = defineFeature(({ addresses }: Dependencies) => {
  return {
    routes(app): void {
      const openapi = { summary: 'Give this document', produces: 'application/json' };
      app.get('/api/openapi.json', { config: { access: 'viewer', openapi } }, async (_request, reply) => {
        const { openApiDocument } = await import('./openapi.ts');
        return reply.header('cache-control', 'no-store').send(openApiDocument(app, addresses.publicUrl));
      });
    },
  };
});
