import Fastify, { type FastifyInstance } from 'fastify';
import type { Feature } from '../kernel/feature.ts';
import { type Endpoint, registerEndpoint } from '../kernel/http/endpoint.ts';
import { registerErrorReplies } from '../kernel/http/errors.ts';
import { registerGate } from '../kernel/http/gate.ts';
import { createListener } from '../kernel/http/listener.ts';
import { trustedProxies } from '../kernel/http/proxies.ts';
import type { Reserve } from '../kernel/store/reserve.ts';
import type { Kernel } from './kernel.ts';
import { registerMcp } from './mcp/routes.ts';
import { registerStatusRoutes } from './status-routes.ts';

declare module 'fastify' {
  interface FastifyInstance {
    endpoints: Endpoint[];
  }
}

export async function buildApp(kernel: Kernel, features: Feature[], reserve: Reserve): Promise<FastifyInstance> {
  const interceptors = features.flatMap((feature) => feature.interceptor ?? []);
  const app = Fastify({
    serverFactory: (handler) => createListener(handler, interceptors),
    trustProxy: trustedProxies(kernel.settings),
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 300 },
    forceCloseConnections: true,
  });
  registerErrorReplies(app, kernel);
  await registerGate(app, kernel);
  reserve.serve(app);
  kernel.databaseSync.serve(app);
  registerStatusRoutes(app);
  app.register((scope) => registerMcp(scope, kernel, features));

  app.decorate(
    'endpoints',
    features.flatMap((feature) => feature.endpoints ?? []),
  );
  for (const endpoint of app.endpoints) registerEndpoint(app, kernel, endpoint);
  for (const feature of features) {
    for (const tool of feature.tools ?? []) kernel.catalog.add(tool);
    kernel.dispatcher.use(feature.steps ?? {});
    if (feature.routes) app.register(async (scope) => feature.routes?.(scope));
  }
  await app.ready();
  return app;
}
