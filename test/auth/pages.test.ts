import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { button, sees, watch } from '../console/support.ts';
import { useBerth } from '../support/berth.ts';
import { useChromium } from '../support/chromium.ts';
import { addPerson, cookieFrom, PASSWORD, type Person, postForm } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { ALLOW_ALL, OauthClient } from './oauth-client.ts';
import { serve } from './stand-ins.ts';

const berth = useBerth({ config: { policy: { preset: 'careful' } } });
const { visitor } = useChromium();
const inChromium = needs('chromium');
const site = await serve((_request, response) => void response.end('Connected'));
afterAll(site.close);
let ada: Person;
beforeAll(async () => {
  ada = await addPerson(berth, 'ada');
});

async function signedIn({ cookie }: Person) {
  const page = await visitor();
  const [name, value] = cookie.split('=') as [string, string];
  await page.context().addCookies([{ name, value, url: berth.url }]);
  return page;
}

/** Presses a button twice while the first reply is on its way, and gives the forms that were sent. */
async function pressTwice(page: Page, name: string) {
  const sent: string[] = [];
  page.on('request', (request) => request.method() === 'POST' && sent.push(request.url()));
  await button(page, name).evaluate((pressed: HTMLElement) => {
    pressed.click();
    setTimeout(() => pressed.click(), 10);
  });
  return sent;
}

async function waitingCall(command: string) {
  const call = ada.agent.attempt('run_terminal_command', { command });
  const waiting = async () => (await ada.api('GET', '/api/approvals')).approvals;
  await expect.poll(waiting).toHaveLength(1);
  return { call, url: (await waiting())[0]!.url };
}

inChromium('an invitation is sent once, and Back says that it was accepted', async () => {
  const { invitation } = await berth.api('POST', '/api/members', { name: 'bo' });
  const page = await visitor();
  await watch(page, berth);
  await page.goto(invitation.url);
  await page.getByLabel('Password').fill(PASSWORD);
  const sent = await pressTwice(page, 'Save and sign in');
  await page.waitForURL('**/console/connect');
  expect(sent).toEqual([invitation.url]);
  await page.goto(invitation.url);
  await sees(page, 'You have accepted this invitation');
});

test("an invitation's form that arrives twice signs in, but only with the password that was set", async () => {
  const { url } = (await berth.api('POST', '/api/members', { name: 'cy' })).invitation;
  const send = async (password: string) => {
    const response = await postForm(url, { name: 'cy', password });
    return response.status === 307
      ? postForm(berth.url + response.headers.get('location'), { name: 'cy', password })
      : response;
  };
  for (const response of await Promise.all([send(PASSWORD), send(PASSWORD)]))
    expect(cookieFrom(response)).toContain('berth_session');
  expect((await send('another long password')).status).toBe(401);
});

inChromium('two consent tabs both work, and Back says what was answered', async () => {
  const first = await signedIn(ada);
  const second = await first.context().newPage();
  const register = (client_name: string) => OauthClient.register(berth, { client_name }, `${site.url}/callback`);
  const [one, two] = [await register('One'), await register('Two')];
  await first.goto(one.authorizationUrl());
  await second.goto(two.authorizationUrl());
  await pressTwice(first, 'Allow');
  await sees(first, /^Connected$/);
  expect(await one.exchange(new URL(first.url()))).toMatchObject({ status: 200 });
  await first.goBack();
  await sees(first, 'You allowed One');
  await button(second, 'Deny').click();
  await second.waitForURL(/access_denied/);
  await second.goBack();
  await sees(second, 'You denied Two');
});

test('a consent form that arrives twice makes one grant, and only the latest flows keep a cookie', async () => {
  const client = await OauthClient.register(berth, { client_name: 'Twice' });
  const started = await client.start();
  const headers = { cookie: `${ada.cookie}; ${cookieFrom(started)}` };
  const send = () => postForm(berth.url + started.headers.get('location'), ALLOW_ALL, headers);
  expect((await Promise.all([send(), send()])).map(({ status }) => status)).toEqual([303, 303]);
  expect((await ada.api('GET', '/api/tokens')).tokens.filter(({ name }) => name === 'Twice')).toHaveLength(1);

  const cookie = Array.from({ length: 10 }, (_, count) => `berth_flow_${count}=x`).join('; ');
  const eleventh = await fetch(client.authorizationUrl(), { redirect: 'manual', headers: { cookie } });
  expect(cookieFrom(eleventh).match(/berth_flow_\d=;/g)).toEqual(['berth_flow_0=;']);
});

test('the same decision again is no failure, another is told what was decided, and a long reason is kept', async () => {
  const { call, url } = await waitingCall('echo once');
  const decide = (decision: string, reason = '') => postForm(url, { decision, reason }, ada.headers);
  const reason = 'why '.repeat(600);
  expect(await (await decide('refuse', reason)).text()).toMatch(new RegExp(`at most 2,000 characters.*${reason}`, 's'));
  expect([(await decide('once')).status, (await decide('once')).status]).toEqual([303, 303]);
  expect(await (await decide('refuse')).text()).toMatch(/<h1>Allowed.*came too late/s);
  expect((await call).data.stdout).toBe('once\n');
});

inChromium('a viewer, an ended sign-in and a wrong address get a page with a way on', async () => {
  const { call, url } = await waitingCall('echo later');
  const viewer = await signedIn(await addPerson(berth, 'vera', 'viewer'));
  await viewer.goto(`${berth.url}/upload`);
  await sees(viewer, 'Nothing is here');
  await viewer.goto(url);
  await sees(viewer, 'This needs the member role');
  await button(viewer, 'Sign in as someone else').click();
  const dan = await addPerson(berth, 'dan');
  await dan.signInOn(viewer);

  await button(viewer, 'Allow once').waitFor();
  await berth.api('DELETE', '/api/members/:member/sessions', { member: 'dan' });
  await button(viewer, 'Allow once').click();
  await sees(viewer, 'Your sign-in has ended');
  await viewer.getByRole('link', { name: 'Sign in' }).click();
  await dan.signInOn(viewer);
  await button(viewer, 'Allow once').dblclick();
  await sees(viewer, 'Decided by dan');
  expect((await call).data.stdout).toBe('later\n');
});
