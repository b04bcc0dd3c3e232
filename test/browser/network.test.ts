import { expect } from 'vitest';
import { useOrigin } from '../egress/support.ts';
import { useBerth } from '../support/berth.ts';
import { TEST_RESOLVER } from '../support/loopback.ts';
import { needs } from '../support/programs.ts';
import { PORT, startSite } from './support.ts';

const origin = useOrigin();
const berth = useBerth({
  env: { ...TEST_RESOLVER, BERTH_NETWORK: 'allowlist', BERTH_NETWORK_PRIVATE_HOSTS: 'origin.test' },
  config: { workspaces: { closed: { network: 'none' } } },
});

needs('bwrap', 'chromium')("an outside url obeys the workspace's network mode, and a port needs none", async () => {
  await startSite(berth);
  const allowed = await berth.call('browser_open', { url: origin.http });
  expect(allowed.data.snapshot).toContain('hello');
  expect(allowed.text).not.toMatch(/refused/i);
  const go = (url: string) =>
    berth.attempt('browser_interact', { session_id: allowed.data.sessionId, action: 'navigate', url });
  expect((await go(`localhost:${PORT}`)).data.title).toBe('Shop');
  expect((await go('https://unlisted.test/')).text).toMatch(/^E_UPSTREAM.*network mode/);
  expect((await berth.fail('browser_open', { url: origin.http, workspace: 'closed' })).code).toBe('E_UPSTREAM');
});
