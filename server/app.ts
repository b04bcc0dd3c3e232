import Fastify, { type FastifyInstance } from 'fastify';
import { type Endpoint, registerEndpoint } from './api/endpoint.ts';
import { registerGate } from './auth/gate.ts';
import type { Core } from './core.ts';
import type { Feature } from './feature.ts';
import { registerErrorReplies } from './http/errors.ts';
import { createListener } from './http/listener.ts';
import { registerStatusRoutes } from './http/status-routes.ts';
import { trustedProxies } from './ingress/proxies.ts';
import { registerMcp } from './mcp/routes.ts';
import type { Reserve } from './store/reserve.ts';

declare module 'fastify' {
  interface FastifyInstance {
    endpoints: Endpoint[];
  }
}

export async function buildApp(core: Core, features: Feature[], reserve: Reserve): Promise<FastifyInstance> {
  const interceptors = features.flatMap((feature) => feature.interceptor ?? []);
  const app = Fastify({
    serverFactory: (handler) => createListener(handler, interceptors),
    trustProxy: trustedProxies(core.settings),
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 300 },
    forceCloseConnections: true,
  });
  registerErrorReplies(app, core);
  await registerGate(app, core);
  reserve.serve(app);
  registerStatusRoutes(app);
  app.register((scope) => registerMcp(scope, core, features));

  app.decorate(
    'endpoints',
    features.flatMap((feature) => feature.endpoints ?? []),
  );
  for (const endpoint of app.endpoints) registerEndpoint(app, core, endpoint);
  for (const feature of features) {
    for (const tool of feature.tools ?? []) core.catalog.add(tool);
    if (feature.step) core.dispatcher.use(feature.step);
    if (feature.routes) app.register(async (scope) => feature.routes?.(scope));
  }
  await app.ready();
  return app;
}
