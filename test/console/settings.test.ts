import { readFileSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, expect } from 'vitest';
import { auditFolder, listAuditFiles } from '../../server/kernel/audit/files.ts';
import { OauthClient, ping } from '../auth/oauth-client.ts';
import { NotionStandIn, TOKEN } from '../notion/stand-in/server.ts';
import { useBerth } from '../support/berth.ts';
import { TEST_RESOLVER } from '../support/loopback.ts';
import { addPerson, PASSWORD, type Person, postForm } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import {
  button,
  chooseFromMenu,
  dialog,
  link,
  row,
  scrollToEnd,
  sees,
  shownOnce,
  submit,
  useConsole,
} from './support.ts';

const notion = new NotionStandIn();
afterAll(() => notion.stop());
const berth = useBerth(
  { env: TEST_RESOLVER, config: { workspaces: { fenced: { network: 'allowlist' }, ruled: {} } } },
  async ({ env }) => {
    await notion.start();
    env.NOTION_BASE_URL = notion.url;
  },
);
const web = useConsole(berth);
const inChromium = needs('chromium');
let owner: Person;
beforeAll(async () => {
  owner = await addPerson(berth, 'owner');
});

inChromium('a member is invited by a link that works, given another role, and removed', async () => {
  const page = await web.open(owner, '/settings/members');
  await button(page, 'Invite a member').click();
  await dialog(page).getByLabel('Name').fill('dana');
  await dialog(page).getByLabel('Viewer').check();
  await submit(page, 'Invite');
  expect((await postForm(await shownOnce(page), { password: PASSWORD })).status).toBe(303);
  const roleOfDana = async () =>
    (await owner.api('GET', '/api/members')).members.find(({ name }: any) => name === 'dana')?.role;
  expect(await roleOfDana()).toBe('viewer');
  await page.getByLabel('Role of dana').selectOption('Member');
  await submit(page, 'Change role');
  expect(await roleOfDana()).toBe('member');
  await chooseFromMenu(page, 'dana', 'Remove');
  await submit(page, 'Remove');
  expect(await roleOfDana()).toBeUndefined();
});

inChromium('a token is made with a scope, widened, rotated and revoked, and a grant is revoked', async () => {
  const { access_token: granted } = await (await OauthClient.register(berth, { client_name: 'Chat' })).connect(owner);
  const page = await web.open(owner, '/settings/tokens');
  await button(page, 'New token').click();
  await dialog(page).getByLabel('Name').fill('reader');
  await dialog(page).getByLabel('default').check();
  await dialog(page).getByLabel('Read-only').check();
  await submit(page, 'Create');
  const secret = await shownOnce(page);
  const agent = await berth.connect(secret);
  expect(await agent.toolNames()).not.toContain('write_text_file');

  await chooseFromMenu(page, 'reader', 'Edit');
  await dialog(page).getByLabel('Read-only').uncheck();
  await submit(page, 'Save');
  await agent.call('write_text_file', { path: 'now.txt', content: '' });
  expect((await agent.fail('list_files', { workspace: 'fenced' })).code).toBe('E_DENIED');

  await chooseFromMenu(page, 'reader', 'Rotate');
  await submit(page, 'Rotate');
  const rotated = await shownOnce(page);
  const statuses = () => Promise.all([secret, rotated, granted].map(async (each) => (await ping(berth, each)).status));
  expect(await statuses()).toEqual([401, 200, 200]);
  for (const name of ['reader', 'Chat']) {
    await chooseFromMenu(page, name, 'Revoke');
    await submit(page, 'Revoke');
  }
  expect(await statuses()).toEqual([401, 401, 401]);
});

inChromium(
  "a workspace's rules, tiers, groups and preset apply to the next call, and to no other workspace",
  async () => {
    const outcome = async (name: string, args: object) =>
      (await berth.attempt(name, { workspace: 'ruled', ...args })).data.code ?? 'ok';
    const page = await web.open(owner, '/settings/policy');
    await page.getByLabel('Applies to').selectOption('ruled');
    await button(page, 'Add a rule').click();
    await dialog(page).getByLabel('Tier').selectOption('Deny');
    await dialog(page).getByLabel('Patterns').fill('whoami \n\n uname\n');
    await submit(page, 'Add');
    await page.getByLabel('Try a command').fill('true && uname -a');
    await sees(page.getByRole('status').filter({ hasText: 'uname' }), 'Deny');
    expect(await outcome('run_terminal_command', { command: 'uname' })).toBe('E_DENIED');
    await berth.sh('uname');
    await button(row(page, 'whoami, uname'), 'Remove').click();
    await sees(page, 'No rules yet');

    await button(page, 'Tools of files').click();
    await page.getByLabel('Tier of list_files').selectOption('Deny');
    await expect.poll(() => outcome('list_files', {})).toBe('E_DENIED');
    await page.getByRole('switch', { name: 'search' }).press('Space');
    await expect.poll(() => outcome('glob_files', { pattern: '*' })).toBe('E_DISABLED');
    await page.getByRole('radio', { name: /^Read-only/ }).click();
    await expect.poll(() => outcome('run_terminal_command', { command: 'true' })).toBe('E_DENIED');
    await button(page, 'Follow the server').click();
    await expect.poll(() => outcome('run_terminal_command', { command: 'true' })).toBe('ok');
  },
);

inChromium('standing orders reach an agent when it connects', async () => {
  const page = await web.open(owner, '/settings/orders');
  await page.getByLabel('Orders for every agent').fill('Write in French.');
  await button(page, 'Save').click();
  await sees(page, 'Orders saved');
  await button(page, 'Add orders').click();
  await dialog(page).getByRole('textbox', { name: 'Orders' }).fill('Be brief.');
  await dialog(page).getByLabel('Name of its token or grant').fill('Terse');
  await submit(page, 'Save');
  const ordersFor = async (name: string) => (await owner.connect({}, name)).agent.client.getInstructions();
  expect(await ordersFor('terse')).toMatch(/Write in French\.\s+Be brief\./);
  expect(await ordersFor('other')).not.toContain('Be brief.');
});

inChromium('a secret is stored, given to a workspace, masked in its files, and taken away', async () => {
  const page = await web.open(owner, '/settings/secrets');
  await button(page, 'New secret').click();
  await dialog(page).getByLabel('Name').fill('DEPLOY_KEY');
  await dialog(page).getByLabel('Value').fill('correct-horse-battery');
  await dialog(page).getByLabel('default').check();
  await submit(page, 'Save');
  await berth.sh('echo "key=$DEPLOY_KEY" > key.env');
  expect(berth.read('key.env')).toBe('key=correct-horse-battery\n');
  expect(
    (await owner.api('GET', '/api/workspaces/:workspace/file/text', { workspace: 'default', path: 'key.env' })).text,
  ).toMatch(/^key=.*DEPLOY_KEY/);

  await chooseFromMenu(page, 'DEPLOY_KEY', 'Edit');
  await dialog(page).getByLabel('default').uncheck();
  await submit(page, 'Save');
  expect(await berth.sh('echo "[$DEPLOY_KEY]"')).toBe('[]\n');
  await chooseFromMenu(page, 'DEPLOY_KEY', 'Remove');
  await submit(page, 'Remove');
  await sees(page, 'No secrets');
});

inChromium('a secret with a host is brokered, warns of a forge, and needs its value to go elsewhere', async () => {
  const page = await web.open(owner, '/settings/secrets');
  await button(page, 'New secret').click();
  await dialog(page).getByLabel('Name').fill('GH_TOKEN');
  await dialog(page).getByLabel('Value').fill('correct-horse-battery');
  await dialog(page).getByLabel('Only for these hosts').fill(' API.github.com, ');
  await dialog(page).getByLabel('default').check();
  await submit(page, 'Save');
  await sees(page, 'Authorization header to api.github.com');
  await sees(page, 'no push rule applies');
  expect(await berth.sh('echo "$GH_TOKEN"')).toMatch(/^berth_placeholder_/);

  await chooseFromMenu(page, 'GH_TOKEN', 'Edit');
  await dialog(page).getByLabel('default').uncheck();
  await submit(page, 'Save');
  await chooseFromMenu(page, 'GH_TOKEN', 'Edit');
  await dialog(page).getByLabel('Only for these hosts').fill('');
  await button(dialog(page), 'Save').click();
  await sees(dialog(page), 'Enter the value again');
  await berth.api('DELETE', '/api/secrets/:name', { name: 'GH_TOKEN' });
});

needs(
  'chromium',
  'bwrap',
  'curl',
)('a refused host appears by itself, and one click allows it', async () => {
  const page = await web.open(owner, '/settings/network');
  await sees(page, 'Nothing was refused');
  await berth.attempt('run_terminal_command', { command: 'curl -s http://packages.test/', workspace: 'fenced' });
  await button(row(page, 'packages.test'), 'Allow').click();
  await sees(page.getByRole('region', { name: 'Allowed hosts' }), 'packages.test');
  const allowed = async () =>
    (await owner.api('GET', '/api/workspaces/:workspace/network', { workspace: 'fenced' })).allowHosts;
  expect(await allowed()).toContain('packages.test:80');
  await button(page, 'Remove').click();
  await expect.poll(allowed).not.toContain('packages.test:80');
});

inChromium('a Notion connection is stored once its token is accepted, shared, and removed', async () => {
  notion.addPage('Roadmap');
  const finn = await addPerson(berth, 'finn');
  const page = await web.open(owner, '/settings/notion');
  await button(page, 'New connection').click();
  await dialog(page).getByLabel('Integration token').fill('ntn_wrong0123456789abcdefghijklmnop');
  await button(dialog(page), 'Connect').click();
  await sees(dialog(page), 'Notion does not accept that token');
  await dialog(page).getByLabel('Integration token').fill(TOKEN);
  await submit(page, 'Connect');
  const [checked] = await Promise.all([page.waitForResponse(/check$/), button(page, 'Check').click()]);
  await sees(page.getByRole('alert'), (await checked.json()).detail);
  await chooseFromMenu(page, 'default', 'Share');
  await dialog(page).getByLabel('finn').check();
  await submit(page, 'Save');
  expect((await finn.agent.call('notion_search', { query: '' })).text).toContain('Roadmap');
  await chooseFromMenu(page, 'default', 'Remove');
  await submit(page, 'Remove');
  await sees(page, 'No connections');
});

inChromium('the checks of the installation are run and shown', async () => {
  const page = await web.open(owner, '/settings/health');
  await button(page, 'Run the checks').click();
  await sees(row(page, `listens on ${berth.url}`), 'OK');
});

inChromium('a password is changed, but not with a wrong current one', async () => {
  const page = await web.open(await addPerson(berth, 'eve'), '/account');
  await button(page, 'Change password').click();
  await dialog(page).getByLabel('Current password').fill('not the password');
  await dialog(page).getByLabel('New password').fill('another long password');
  await button(dialog(page), 'Change').click();
  await sees(dialog(page), 'The current password is wrong');
  await dialog(page).getByLabel('Current password').fill(PASSWORD);
  await submit(page, 'Change');
  expect((await postForm(`${berth.url}/sign-in`, { name: 'eve', password: 'another long password' })).status).toBe(303);
});

inChromium(
  'the audit log is searched, scrolled past its first page and exported, and a changed entry breaks its chain',
  async () => {
    for (let number = 1; number <= 230; number++) await berth.attempt('read_text_file', { path: `needle-${number}` });
    const page = await web.open(owner, '/settings/audit');
    await sees(page, 'The chain is intact');
    await page.getByLabel('Search the log').fill('needle-');
    await page.waitForResponse(/search=needle/);
    await sees(page, '200 entries, newest first');
    const list = page.getByRole('region', { name: 'Entries' });
    await scrollToEnd(list, /^needle-1\b/);
    expect(await list.getByRole('button').count()).toBeLessThan(60);
    await list.getByRole('button').last().click();
    await sees(dialog(page), 'E_NOT_FOUND');
    await page.keyboard.press('Escape');

    const [download] = await Promise.all([page.waitForEvent('download'), link(page, 'Export CSV').click()]);
    expect(
      readFileSync(await download.path(), 'utf8')
        .trim()
        .split('\n'),
    ).toHaveLength(231);
    await page.getByLabel('Kind').selectOption('Sign-ins');
    await sees(page, 'No entry matches');

    const { path } = listAuditFiles(auditFolder(berth.dataDir))[0]!;
    writeFileSync(path, readFileSync(path, 'utf8').replace('needle-7', 'noodle-7'));
    await page.reload();
    await sees(page, 'The chain is broken');
  },
);
