import { beforeAll, describe, test } from 'vitest';
import { testInterfaces } from './interfaces.ts';
import { INSTALL_TIMEOUT_MS, installRelease, isInHistory, RELEASES } from './releases.ts';
import { testStoredData } from './stored-data.ts';

describe.each(RELEASES)('the release %s', (commit) => {
  if (!isInHistory(commit)) {
    test('works on', (context) => context.skip('needs a clone with the whole git history'));
    return;
  }
  let folder: string;
  beforeAll(async () => {
    folder = await installRelease(commit);
  }, INSTALL_TIMEOUT_MS);
  describe('what it stored', () => testStoredData(() => folder));
  describe('its interfaces', () => testInterfaces(() => folder));
});
