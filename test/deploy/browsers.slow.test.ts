import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { button, link, row, sees } from '../console/support.ts';
import { OFFLINE, openLink, share, startApp } from '../previews/support.ts';
import { type Berth, ownBerth } from '../support/berth.ts';
import { useChromium } from '../support/chromium.ts';
import { PASSWORD } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { startCaddy } from './edge.ts';
import { freePort } from './free-port.ts';

const chromium = useChromium();
const LIMIT_MS = 360_000;

async function onOwnDomain() {
  const port = await freePort();
  const { ports } = await startCaddy(`http://127.0.0.1:${port}`, 'public');
  const origin = `https://berth.example.test:${ports.https}`;
  const berth = await ownBerth({
    env: {
      ...OFFLINE,
      BERTH_PORT: `${port}`,
      BERTH_INGRESS: 'domain',
      BERTH_PUBLIC_URL: origin,
      BERTH_PREVIEW_DOMAIN: 'previews.example.test',
      BERTH_TRUSTED_PROXIES: 'loopback',
    },
    config: { policy: { preset: 'autonomous', rules: [{ tier: 'ask', command: 'printf' }] } },
  }).open();
  return { berth, origin };
}

async function setPassword(page: Page, berth: Berth, origin: string) {
  const { url } = await berth.api('POST', '/api/members/:member/invitation', { member: 'owner' });
  await page.goto(origin + new URL(url).pathname);
  await page.getByLabel('Password').fill(PASSWORD);
  await button(page, 'Save and sign in').click();
  await button(page, 'Account of owner').waitFor();
  expect(await page.context().cookies()).toContainEqual(
    expect.objectContaining({ name: '__Host-berth_session', secure: true, httpOnly: true }),
  );
}

async function watchAndApprove(page: Page, berth: Berth, origin: string) {
  await page.goto(`${origin}/console/workspaces/default/activity`);
  await button(page, 'Pause agents').waitFor();
  await berth.call('write_text_file', { path: 'notes.txt', content: 'written by the agent\n' });
  await row(page, 'notes.txt').waitFor();
  const asking = berth.sh('printf approved');
  await link(page, '1 waiting').click();
  await button(page, 'Allow once').click();
  expect(await asking).toBe('approved');
}

async function readFile(page: Page, origin: string) {
  await page.goto(`${origin}/console/workspaces/default/files`);
  await link(page, 'notes.txt').click();
  await sees(page, 'written by the agent');
}

async function useTerminal(page: Page, origin: string) {
  await page.goto(`${origin}/console/workspaces/default/terminal`);
  await button(page, 'New shell').click();
  const screen = page.locator('.xterm-rows');
  await sees(screen, /[$#]/);
  await page.keyboard.type('expr 6000 + 789');
  await page.keyboard.press('Enter');
  await sees(screen, '6789');
}

async function usePreview(page: Page, berth: Berth) {
  await startApp(berth, 4100);
  await openLink(page, (await share(berth.agent, 4100)).url);
  await page.getByRole('heading', { name: 'App on 4100' }).waitFor();
  const greeting = await page.evaluate(
    () =>
      new Promise<string>((resolve, reject) => {
        const socket = new WebSocket(`wss://${location.host}/socket`);
        socket.onmessage = ({ data }) => resolve(data);
        socket.onerror = () => reject(new Error('The WebSocket failed'));
      }),
  );
  expect(JSON.parse(greeting)).toMatchObject({ upgrade: 'websocket' });
  expect(greeting).not.toContain('berth_session');
}

async function signOutAndIn(page: Page, origin: string) {
  await page.goto(`${origin}/console/workspaces`);
  await button(page, 'Account of owner').click();
  await page.getByRole('menuitem', { name: 'Sign out' }).click();
  await page.getByLabel('Name or email').fill('owner');
  await page.getByLabel('Password').fill(PASSWORD);
  await button(page, 'Sign in').click();
  await button(page, 'Account of owner').waitFor();
}

needs('caddy', 'chromium')(
  'through Caddy over HTTPS, a person signs in, watches, approves, reads, types and opens a preview',
  async () => {
    const { berth, origin } = await onOwnDomain();
    // The browser does not know Caddy's own authority. ingress.test.ts verifies the certificate.
    const page = await chromium.visitor({ ignoreHTTPSErrors: true });
    const errors: string[] = [];
    page.on('pageerror', (error) => errors.push(String(error.stack)));
    await setPassword(page, berth, origin);
    await watchAndApprove(page, berth, origin);
    await readFile(page, origin);
    await useTerminal(page, origin);
    await usePreview(page, berth);
    await signOutAndIn(page, origin);
    expect(errors).toEqual([]);
  },
  LIMIT_MS,
);
