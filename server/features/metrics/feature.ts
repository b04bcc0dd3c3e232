import type { Core } from '../../app/kernel.ts';
import type { Feature } from '../../kernel/feature.ts';
import { expose } from './exposition.ts';
import { processMetrics, workspaceMetrics } from './readings.ts';
import { Tally } from './tally.ts';

export function metricsFeature(core: Core): Feature {
  const tally = new Tally(core);
  return {
    routes(app): void {
      const config = { access: 'owner', ownToken: core.settings.BERTH_METRICS_TOKEN } as const;
      app.get('/metrics', { config }, async (_request, reply) => {
        const text = expose([...(await workspaceMetrics(core.workspaces)), ...tally.metrics(), ...processMetrics()]);
        return reply.type('text/plain; version=0.0.4; charset=utf-8').header('cache-control', 'no-store').send(text);
      });
    },
  };
}
