import { z } from 'zod';
import type { Settings } from '../../kernel/settings/settings.ts';
import { commaList, flag, type SettingsOf, wholeNumber } from '../../lib/settings/values.ts';

const CACHE_FOLDERS = [
  'node_modules',
  'bower_components',
  '.pnpm-store',
  '.venv',
  '__pycache__',
  '.tox',
  '.cache',
  '.gradle',
  '.next',
  '.nuxt',
  '.svelte-kit',
  '.turbo',
  '.parcel-cache',
];

export const historyVariables = {
  BERTH_HISTORY_AUTOMATIC: flag.default(true).describe('Takes checkpoints before and after changing calls.'),
  BERTH_HISTORY_BURST_SECONDS: z.coerce
    .number()
    .min(0.1)
    .max(86_400)
    .default(60)
    .describe('A changing call after this long without one starts a burst, and waits for a checkpoint.'),
  BERTH_HISTORY_KEEP: wholeNumber(1)
    .default(50)
    .describe('How many of the newest automatic checkpoints are all kept. Older ones are thinned out.'),
  BERTH_HISTORY_MB: wholeNumber(1)
    .default(10_240)
    .describe('The most that the history of one workspace may take on disk. A fork has as much again.'),
  BERTH_HISTORY_FILE_MB: wholeNumber(1, 10_240).default(100).describe('Checkpoints leave out files larger than this.'),
  BERTH_HISTORY_SKIP: commaList
    .default(CACHE_FOLDERS)
    .describe('Names of the dependency and cache folders that checkpoints leave out.'),
};

export type HistorySettings = Settings & SettingsOf<typeof historyVariables>;
