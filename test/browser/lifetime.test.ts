import { expect, test } from 'vitest';
import { ownBerth } from '../support/berth.ts';
import { PORT, startSite } from './support.ts';

test('without a Chromium that works, the error gives the remedy', async () => {
  const berth = await ownBerth({ env: { BERTH_NETWORK: 'none', BERTH_CHROMIUM: '/workspace/chrome' } }).open();
  await startSite(berth);
  expect((await berth.call('browser_status')).data.available).toBe(false);
  expect((await berth.fail('browser_open', { port: PORT })).text).toMatch(/^E_BROWSER_UNAVAILABLE.*apt install/);
  await berth.sh("printf '#!/bin/sh\\necho libnss3 is missing >&2; exit 1' > chrome; chmod +x chrome");
  expect((await berth.fail('browser_open', { port: PORT })).text).toMatch(/^E_BROWSER_UNAVAILABLE.*did not start/);
});
