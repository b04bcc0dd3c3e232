import type { Page } from 'playwright-core';
import { beforeAll, expect, test } from 'vitest';
import { OauthClient } from '../auth/oauth-client.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { button, link, PHONE, row, sees, useConsole, watch } from './support.ts';

const berth = useBerth({
  config: { policy: { rules: [{ tier: 'ask', command: 'printf' }] }, workspaces: { closed: { members: [] } } },
});
const web = useConsole(berth);
const inChromium = needs('chromium');
let owner: Person;
beforeAll(async () => {
  owner = await addPerson(berth, 'owner');
});

const MARKUP = '<img id=planted src=x onerror=alert(1)>';
const REVERSING = '\u202e';

async function showsAsText(page: Page, text = MARKUP) {
  await page.getByRole('main').getByText(text).filter({ visible: true }).first().waitFor();
  expect(await page.locator('#planted').count()).toBe(0);
}

inChromium("what comes from an agent, a file or a client's registration stays text on every page", async () => {
  const { access_token } = await (await OauthClient.register(berth, { client_name: MARKUP })).connect(owner);
  const agent = await berth.connect(access_token);
  await agent.call('create_checkpoint', { label: MARKUP });
  await agent.call('write_text_file', { path: `${MARKUP}.svg`, content: `<svg onload="alert(1)">${MARKUP}</svg>\n` });
  berth.write({ [`invoice${REVERSING}fdp.sh`]: `safe${REVERSING}line\n` });
  await agent.call('start_background_process', { command: `echo '${MARKUP}'; sleep 600`, tty: true });
  const waiting = agent.attempt('run_terminal_command', {
    command: `printf '${MARKUP}${REVERSING}'`,
    env: { A: REVERSING },
  });

  const page = await web.open(owner, '/approvals');
  await showsAsText(page, `printf '${MARKUP}\\u{202e}'`);
  expect(await page.getByRole('main').innerText()).not.toContain(REVERSING);
  await button(page, 'Allow once').click();
  await waiting;
  await sees(page.getByRole('region', { name: 'Earlier' }), MARKUP);

  for (const place of ['Tokens and grants', 'Audit log', 'Connect an agent']) {
    await link(page, place).click();
    await page.getByRole('heading', { name: place }).waitFor();
    await showsAsText(page);
  }
  await link(page, 'Workspaces').click();
  await link(page, 'default').click();
  await row(page, 'write_text_file').getByRole('button').click();
  await showsAsText(page, '<svg onload="alert(1)">');
  await link(page, 'Processes').click();
  await sees(page.getByRole('log'), MARKUP);
  await link(page, 'Join its terminal').click();
  await sees(page.locator('.xterm-rows'), MARKUP);
  await link(page, 'Changes').click();
  await showsAsText(page, '+<svg onload="alert(1)">');
  await showsAsText(page, '+safe\\u{202e}line');
  await link(page, 'Files').click();
  await showsAsText(page, 'invoice\\u{202e}fdp.sh');
  await link(page, `${MARKUP}.svg`).click();
  await showsAsText(page, '<svg onload="alert(1)">');
});

inChromium('markup that did get into the page could neither run, style nor load anything', async () => {
  const page = await web.visitor();
  const problems = await watch(page, berth);
  await page.goto(`${berth.url}/console/workspaces/default/terminal`);
  await owner.signInOn(page);
  await button(page, 'New shell').click();
  await page.locator('.xterm-rows').waitFor();
  await page.evaluate(() =>
    document.body.insertAdjacentHTML(
      'beforeend',
      '<img src="data:," onerror="alert(1)"><span style="color:red"></span><style>b{color:red}</style><iframe src="/health"></iframe>',
    ),
  );
  const refused = () => [...new Set(problems.map((problem) => problem.split(' ')[0]))].sort();
  await expect.poll(refused).toEqual(['frame-src', 'script-src-attr', 'style-src-attr', 'style-src-elem']);
  problems.length = 0;
});

inChromium('no page is wider than a phone, whatever it holds', async () => {
  const long = 'w'.repeat(80);
  const { agent } = await owner.connect({}, long);
  await agent.call('create_checkpoint', { label: long });
  await agent.call('write_text_file', { path: `${long}/${long}.txt`, content: long.repeat(60) });
  await agent.call('start_background_process', { command: `echo ${long.repeat(3)}` });
  const page = await web.open(owner, '/workspaces', PHONE);
  await button(page, 'Menu').tap();
  const places = await page
    .getByRole('navigation', { name: 'Main' })
    .getByRole('link')
    .evaluateAll((links) => links.map((each) => each.getAttribute('href')!));
  await button(page, 'Menu').tap();
  expect(places).toHaveLength(15);
  const tabs = ['activity', 'processes', 'terminal', `files?file=${long}/${long}.txt`, 'changes', 'previews'];
  for (const path of [...places, ...tabs.map((tab) => `/console/workspaces/default/${tab}`)]) {
    await page.evaluate((to) => history.pushState(null, '', to), path);
    await page.getByRole('heading', { level: 1 }).waitFor();
    await expect.poll(() => page.getByLabel('Loading').count()).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(PHONE.viewport.width);
  }
});

test('the page needs a sign-in, cannot be framed, and has a new nonce each time', async () => {
  const stranger = await fetch(`${berth.url}/console/approvals`, {
    headers: { accept: 'text/html' },
    redirect: 'manual',
  });
  expect(stranger.headers.get('location')).toBe('/sign-in?next=%2Fconsole%2Fapprovals');
  const policyOf = async () => (await owner.fetch('GET', '/console')).headers.get('content-security-policy');
  const policy = await policyOf();
  expect(policy).toContain("frame-ancestors 'none'");
  expect(policy).not.toMatch(/unsafe|http|\*/);
  expect(await policyOf()).not.toBe(policy);
});

test('its files come compressed, and no other file comes at all', async () => {
  const script = /src="([^"]+\.js)"/.exec(await (await owner.fetch('GET', '/console')).text())![1]!;
  const packed = await owner.fetch('GET', script);
  const plain = await fetch(berth.url + script, { headers: { ...owner.headers, 'accept-encoding': 'identity' } });
  expect([packed, plain].map(({ headers }) => headers.get('content-encoding'))).toEqual(['gzip', null]);
  expect((await packed.text()) === (await plain.text())).toBe(true);
  for (const name of ['..%2F..%2Fserver%2Fmain.js', 'absent.js', `${'a'.repeat(280)}.js`, '%00.js'])
    expect((await owner.fetch('GET', `/console/assets/${name}`)).status, name).toBe(404);
});

test('the API, not the page, keeps a viewer from stopping a process and a member out of a closed workspace', async () => {
  const viewer = await addPerson(berth, 'vic', 'viewer');
  const member = await addPerson(berth, 'max');
  const { id } = (await berth.call('start_background_process', { command: 'sleep 600' })).data;
  await expect(
    viewer.api('DELETE', '/api/workspaces/:workspace/processes/:id', { workspace: 'default', id }),
  ).rejects.toMatchObject({ status: 403 });
  expect(
    (await viewer.api('GET', '/api/workspaces/:workspace/processes/:id/output', { workspace: 'default', id })).status,
  ).toBe('running');
  for (const part of ['folder', 'file/text?path=a', 'file/image?path=a', 'processes', `processes/${id}/output`])
    await expect(member.api('GET', `/api/workspaces/:workspace/${part}`, { workspace: 'closed' })).rejects.toThrow(
      'There is no workspace',
    );
  await expect(
    member.api('GET', '/api/workspaces/:workspace/folder', { workspace: 'default', path: '..' }),
  ).rejects.toThrow('E_OUTSIDE_WORKSPACE');
});
