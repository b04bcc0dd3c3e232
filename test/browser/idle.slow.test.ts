import { expect } from 'vitest';
import { ownBerth } from '../support/berth.ts';
import { needs } from '../support/programs.ts';
import { PORT, startSite } from './support.ts';

/** Process 1 is bubblewrap, whose arguments name /etc/chromium. */
const BROWSER_PROCESSES = "pgrep -f '[c]hromium|[b]rowser-driver' | grep -vx 1 || true";

needs('chromium')('Chromium starts on first use, ends when idle, and starts again', async () => {
  const berth = await ownBerth({ env: { BERTH_NETWORK: 'none', BERTH_BROWSER_IDLE_SECONDS: '1' } }).open();
  await startSite(berth);
  expect((await berth.call('browser_status')).data).toEqual({ available: true, running: false, sessions: [] });
  const { sessionId } = (await berth.call('browser_open', { port: PORT })).data;
  expect(await berth.sh(BROWSER_PROCESSES)).not.toBe('');
  await expect.poll(() => berth.sh(BROWSER_PROCESSES), { interval: 500, timeout: 60_000 }).toBe('');
  expect((await berth.fail('browser_snapshot', { session_id: sessionId })).message).toContain('close by themselves');
  expect((await berth.call('browser_open', { port: PORT })).data.title).toBe('Shop');
});
