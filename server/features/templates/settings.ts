import type { Settings } from '../../kernel/settings/settings.ts';
import { amount, type SettingsOf, wholeNumber } from '../../lib/settings/values.ts';

export const templatesVariables = {
  BERTH_PREBUILD_CHECK_MINUTES: amount(0, 7 * 24 * 60)
    .default(15)
    .describe(
      "How often a prepared template's lock files are checked, and the first pause before a failed build is tried again; 0 for neither.",
    ),
  BERTH_POOL_COPIES: wholeNumber(0).default(10).describe('The most running copies in the pools of all templates.'),
  BERTH_POOL_DISK_MB: wholeNumber(0).default(20_480).describe('The most that those copies may hold together.'),
};

export type TemplatesSettings = Settings & SettingsOf<typeof templatesVariables>;
