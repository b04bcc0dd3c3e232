import type { FastifyInstance } from 'fastify';
import type { Catalog } from '../../kernel/calls/catalog.ts';
import type { Dispatcher } from '../../kernel/calls/dispatcher.ts';
import type { Feature } from '../../kernel/feature.ts';
import type { Settings } from '../../kernel/settings/settings.ts';
import { registerBodyParser } from './body.ts';
import { registerLegacySse } from './legacy-sse.ts';
import { backendFactory } from './server.ts';
import { registerStreamableHttp } from './streamable.ts';

interface Dependencies {
  settings: Settings;
  catalog: Catalog;
  dispatcher: Dispatcher;
}

export async function registerMcp(app: FastifyInstance, deps: Dependencies, features: Feature[]): Promise<void> {
  const origin = deps.settings.BERTH_ALLOWED_ORIGINS;
  if (origin.length > 0) {
    // The plugin adds one preflight route, which browsers call without credentials.
    app.addHook('onRoute', (route) => {
      if (route.method === 'OPTIONS') route.config = { access: 'public' };
    });
    await app.register(import('@fastify/cors'), { origin, exposedHeaders: ['www-authenticate', 'retry-after'] });
  }
  registerBodyParser(app);
  const backendFor = backendFactory(deps, features);
  registerStreamableHttp(app, backendFor);
  registerLegacySse(app, backendFor);
}
