import { z } from 'zod';
import type { Settings } from '../../kernel/settings/settings.ts';
import { type SettingsOf, wholeNumber } from '../../lib/settings/values.ts';

export const browserVariables = {
  BERTH_CHROMIUM: z
    .string()
    .optional()
    .describe("Chromium's name or path, as a workspace sees it. Unset: Chromium or Chrome from the workspace's PATH."),
  BERTH_BROWSER_IDLE_SECONDS: wholeNumber(1, 86_400)
    .default(900)
    .describe('How long an unused browser session stays open. Chromium ends with the last one.'),
};

export type BrowserSettings = Settings & SettingsOf<typeof browserVariables>;
