import { z } from 'zod';
import type { Settings } from '../../kernel/settings/settings.ts';
import type { SettingsOf } from '../../lib/settings/values.ts';

export const pythonVariables = {
  BERTH_PYTHON_IDLE_MINUTES: z.coerce
    .number({ error: 'expected a number of minutes' })
    .positive()
    .max(7 * 24 * 60)
    .default(60)
    .describe('A `run_code` session ends after this long unused. Until then it keeps its workspace awake.'),
};

export type PythonSettings = Settings & SettingsOf<typeof pythonVariables>;
