import { defineFeature } from '../../kernel/feature.ts';
import { MINUTE_MS } from '../../lib/time.ts';
import { runCode } from './run-code.ts';
import type { PythonSettings } from './settings.ts';

interface Dependencies {
  settings: PythonSettings;
}

export const pythonFeature = defineFeature(({ settings }: Dependencies) => ({
  tools: [runCode(settings.BERTH_PYTHON_IDLE_MINUTES * MINUTE_MS)],
}));
