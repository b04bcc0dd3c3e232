import type { Page } from 'puppeteer-core';
import { expect } from 'vitest';
import { OFFLINE, share, startApp } from '../previews/support.ts';
import { type Berth, ownBerth } from '../support/berth.ts';
import { PASSWORD } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { byRole, follow, openPage, press, sees } from './browsers.ts';
import { startCaddy } from './edge.ts';
import { freePort } from './free-port.ts';

const LIMIT_MS = 900_000;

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

async function submitPassword(page: Page, button: string) {
  await page.locator('input[type=password]').fill(PASSWORD);
  await Promise.all([page.waitForNavigation(), press(page, button)]);
  await byRole(page, 'button', 'Account of owner').wait();
}

async function acceptInvitation(page: Page, berth: Berth, origin: string) {
  const { url } = await berth.api('POST', '/api/members/:member/invitation', { member: 'owner' });
  await page.goto(origin + new URL(url).pathname);
  await submitPassword(page, 'Save and sign in');
  expect(await page.browser().cookies()).toContainEqual(
    expect.objectContaining({ name: '__Host-berth_session', secure: true, httpOnly: true }),
  );
}

async function watchAndApprove(page: Page, berth: Berth, origin: string) {
  await page.goto(`${origin}/console/workspaces/default/activity`);
  await byRole(page, 'button', 'Pause agents').wait();
  await berth.call('write_text_file', { path: 'notes.txt', content: 'written by the agent\n' });
  await sees(page, 'notes.txt');
  await page.goto(`${origin}/console/approvals`);
  const [printed] = await Promise.all([berth.sh('printf approved'), press(page, 'Allow once')]);
  expect(printed).toBe('approved');
}

async function readFile(page: Page, origin: string) {
  await page.goto(`${origin}/console/workspaces/default/files`);
  await follow(page, 'notes.txt');
  await sees(page, 'written by the agent');
}

async function useTerminal(page: Page, origin: string) {
  await page.goto(`${origin}/console/workspaces/default/terminal`);
  await press(page, 'New shell');
  await sees(page, '$', '.xterm-rows');
  await page.keyboard.type('expr 6000 + 789');
  await page.keyboard.press('Enter');
  await sees(page, '6789', '.xterm-rows');
}

async function usePreview(page: Page, berth: Berth) {
  await startApp(berth, 4100);
  await page.goto((await share(berth.agent, 4100)).url);
  await press(page, 'Open preview');
  await sees(page, 'App on 4100');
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
  await press(page, 'Account of owner');
  await Promise.all([page.waitForNavigation(), byRole(page, 'menuitem', 'Sign out').click()]);
  await byRole(page, 'textbox', 'Name or email').fill('owner');
  await submitPassword(page, 'Sign in');
}

for (const program of ['chromium', 'firefox-esr'] as const) {
  needs('caddy', program)(
    `in ${program}, through Caddy over HTTPS, a person signs in, watches, approves, reads, types and opens a preview`,
    async () => {
      const [{ berth, origin }, page] = await Promise.all([onOwnDomain(), openPage(program)]);
      const errors: unknown[] = [];
      page.on('pageerror', (error) => errors.push(error));
      await acceptInvitation(page, berth, origin);
      await watchAndApprove(page, berth, origin);
      await readFile(page, origin);
      await useTerminal(page, origin);
      await usePreview(page, berth);
      await signOutAndIn(page, origin);
      expect(errors).toEqual([]);
    },
    LIMIT_MS,
  );
}
