import type { Addresses } from '../../kernel/addresses.ts';
import { defineFeature } from '../../kernel/feature.ts';

interface Dependencies {
  addresses: Addresses;
}

export const openapiFeature = defineFeature(({ addresses }: Dependencies) => {
  /** It takes long to make, and only the address in it can change. */
  let made: { url: string; document: object } | undefined;
  return {
    routes(app): void {
      const openapi = { summary: 'Give this document', produces: 'application/json' };
      app.get('/api/openapi.json', { config: { access: 'viewer', openapi } }, async (_request, reply) => {
        const { openApiDocument } = await import('./openapi.ts');
        const url = addresses.publicUrl;
        if (made?.url !== url) made = { url, document: openApiDocument(app, url) };
        return reply.header('cache-control', 'no-store').send(made.document);
      });
    },
  };
});
