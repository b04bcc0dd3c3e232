import { flag } from '../settings/values.ts';

export const authVariables = {
  BERTH_PUBLIC_TOKENS: flag
    .default(true)
    .describe('Whether static tokens work from other machines. With `false`, clients there must use OAuth.'),
};

export const authSections = {};
