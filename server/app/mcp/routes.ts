import type { FastifyInstance } from 'fastify';
import type { Feature } from '../../kernel/feature.ts';
import type { Core } from '../kernel.ts';
import { registerBodyParser } from './body.ts';
import { registerLegacySse } from './legacy-sse.ts';
import { backendFactory } from './server.ts';
import { registerStreamableHttp } from './streamable.ts';

export async function registerMcp(app: FastifyInstance, core: Core, features: Feature[]): Promise<void> {
  const origin = core.settings.BERTH_ALLOWED_ORIGINS;
  if (origin.length > 0) {
    // The plugin adds one preflight route, which browsers call without credentials.
    app.addHook('onRoute', (route) => {
      if (route.method === 'OPTIONS') route.config = { access: 'public' };
    });
    await app.register(import('@fastify/cors'), { origin, exposedHeaders: ['www-authenticate', 'retry-after'] });
  }
  registerBodyParser(app);
  const backendFor = backendFactory(core, features);
  registerStreamableHttp(app, backendFor);
  registerLegacySse(app, core, backendFor);
}
