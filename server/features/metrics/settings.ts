import { secret } from '../../kernel/settings/server.ts';

export const metricsVariables = {
  BERTH_METRICS_TOKEN: secret.optional().describe('A token for Prometheus, which opens `/metrics` and nothing else.'),
};
