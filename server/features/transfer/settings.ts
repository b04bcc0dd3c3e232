import { wholeNumber } from '../../lib/settings/values.ts';

export const transferVariables = {
  BERTH_UPLOAD_MB: wholeNumber(1).default(10_240).describe('The largest file that can be uploaded.'),
};
