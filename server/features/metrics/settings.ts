import type { Settings } from '../../kernel/settings/settings.ts';
import { type SettingsOf, secret } from '../../lib/settings/values.ts';

export const metricsVariables = {
  BERTH_METRICS_TOKEN: secret.optional().describe('A token for Prometheus, which opens `/metrics` and nothing else.'),
};

export type MetricsSettings = Settings & SettingsOf<typeof metricsVariables>;
