import type { Settings } from '../../kernel/settings/settings.ts';
import { type SettingsOf, wholeNumber } from '../../lib/settings/values.ts';

export const transferVariables = {
  BERTH_UPLOAD_MB: wholeNumber(1).default(10_240).describe('The largest file that can be uploaded.'),
};

export type TransferSettings = Settings & SettingsOf<typeof transferVariables>;
