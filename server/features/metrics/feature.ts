import type { Catalog } from '../../kernel/calls/catalog.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { expose } from './exposition.ts';
import { processMetrics, workspaceMetrics } from './readings.ts';
import type { MetricsSettings } from './settings.ts';
import { Tally } from './tally.ts';

interface Dependencies {
  settings: MetricsSettings;
  workspaces: Workspaces;
  catalog: Catalog;
  events: Events;
}

export const metricsFeature = defineFeature((deps: Dependencies) => {
  const tally = new Tally(deps);
  return {
    routes(app): void {
      const openapi = {
        summary: "Give metrics in Prometheus's text format. Also takes BERTH_METRICS_TOKEN",
        produces: 'text/plain',
      };
      const config = { access: 'owner', openapi, ownToken: deps.settings.BERTH_METRICS_TOKEN } as const;
      app.get('/metrics', { config }, async (_request, reply) => {
        const text = expose([...(await workspaceMetrics(deps.workspaces)), ...tally.metrics(), ...processMetrics()]);
        return reply.type('text/plain; version=0.0.4; charset=utf-8').header('cache-control', 'no-store').send(text);
      });
    },
  };
});
