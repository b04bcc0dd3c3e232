import { readdirSync, readFileSync } from 'node:fs';
import type { Locator } from 'playwright-core';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { TEST_RESOLVER } from '../support/loopback.ts';
import { addPerson, type Person } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { button, chooseFromMenu, dialog, link, row, sees, submit, useConsole } from './support.ts';

const berth = useBerth({
  env: TEST_RESOLVER,
  config: {
    policy: { orders: 'Be kind.' },
    workspaces: {
      fenced: { network: 'allowlist' },
      asking: { policy: { preset: 'careful' } },
      old: { policy: { rules: [{ tier: 'deny', command: 'npm publish, rm -rf' }] } },
    },
  },
});
const web = useConsole(berth);
const inChromium = needs('chromium');
let owner: Person;
beforeAll(async () => {
  owner = await addPerson(berth, 'owner');
});
beforeEach(() => edit({ changes: { rules: null, orders: null, client_orders: null, groups: null, tools: null } }));

const edit = async (change: object) => void (await berth.api('PATCH', '/api/policy', change));
const edited = async (workspace?: string) => (await berth.api('GET', '/api/policy', { workspace })).edited;
const commands = async () => (await edited()).rules.flatMap((rule) => rule.command);
const deny = (...names: string[]) => edit({ addRules: names.map((command) => ({ tier: 'deny', command })) });

/** A double click so slow that the page has changed by its second click. */
async function doubleClick(target: Locator, between: () => Promise<unknown>) {
  const { mouse } = target.page();
  await target.click();
  await between();
  await mouse.down({ clickCount: 2 });
  await mouse.up({ clickCount: 2 });
}

inChromium("an older Policy page keeps other people's changes, and a double click removes one rule", async () => {
  await deny('one', 'two', 'three');
  const page = await web.open(owner, '/settings/policy');
  await doubleClick(button(row(page, 'one'), 'Remove'), async () => {
    await page.getByText('one', { exact: true }).waitFor({ state: 'detached' });
    await button(row(page, 'two'), 'Remove').waitFor();
  });

  await button(page, 'Add a rule').dblclick();
  await dialog(page).getByLabel('Patterns').fill('npm publish, rm -rf');
  await button(dialog(page), 'Add').click();
  await sees(dialog(page), 'Put each pattern on a line of its own');
  await deny('theirs');
  await dialog(page).getByLabel('Patterns').fill('mine');
  await submit(page, 'Add');
  expect(await commands()).toEqual(['two', 'three', 'theirs', 'mine']);

  // Both changes are made before the first is answered.
  await button(page, 'Tools of files').click();
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  await page.route('**/api/policy', (route) => held.then(() => route.continue()));
  await page.getByLabel('Tier of list_files').selectOption('Deny');
  await page.getByLabel('Tier of read_text_file').selectOption('Ask');
  release();
  await expect.poll(async () => (await edited()).tools).toEqual({ list_files: 'deny', read_text_file: 'ask' });
});

inChromium(
  "a workspace's own switch and a rule that holds a list are shown, and the switch can be dropped",
  async () => {
    await edit({ workspace: 'old', set: { groups: { browser: false } } });
    const page = await web.open(owner, '/settings/policy');
    await sees(row(page, 'browser'), 'Does not apply in old');
    await page.getByLabel('Applies to').selectOption('old');
    await sees(row(page, 'npm publish'), 'is read as npm publish and rm -rf');
    await sees(row(page, 'browser'), 'Set for old, and would otherwise be on');
    await button(page, 'Follow the server for browser').click();
    await expect.poll(async () => (await edited('old')).groups).toEqual({});
  },
);

inChromium('orders show what is inherited, are not cut, and replace no others unasked', async () => {
  await edit({ changes: { orders: 'Write in French.', client_orders: { terse: 'Be brief.' } } });
  await edit({ workspace: 'old', set: { client_orders: { cursor: 'Keep these.' } } });
  const page = await web.open(owner, '/settings/orders?workspace=old');
  for (const text of ['Be kind.', 'Write in French.', 'Be brief.']) await sees(page, text);

  const field = page.getByLabel('Orders for every agent');
  await field.fill('x'.repeat(9000));
  await sees(page, 'This has 9,000 characters, and orders can have 8,000');
  await field.fill('Mine.');
  await edit({ workspace: 'old', changes: { orders: 'Theirs.' } });
  await button(page, 'Save').click();
  await sees(page.getByRole('alert'), 'Theirs.');
  expect((await edited('old')).orders).toBe('Theirs.');
  await button(page, 'Replace theirs').click();
  await expect.poll(async () => (await edited('old')).orders).toBe('Mine.');

  await button(page, 'Add orders').click();
  await dialog(page).getByRole('textbox', { name: 'Orders' }).fill('Other ones.');
  await dialog(page).getByLabel('Name of its token or grant').fill('Cursor');
  await button(dialog(page), 'Save').click();
  await sees(dialog(page), 'cursor has orders already');
  expect((await edited('old')).client_orders).toEqual({ cursor: 'Keep these.' });
});

inChromium('an older page renames a token without lifting a limit, and is refused a change of limits', async () => {
  const { tokenId: id } = await owner.connect({}, 'before');
  const stored = async () => (await owner.api('GET', '/api/tokens')).tokens.find((token) => token.id === id);
  const page = await web.open(owner, '/settings/tokens');
  await chooseFromMenu(page, 'before', 'Edit');
  await owner.api('PATCH', '/api/tokens/:id', { id, scope: { readOnly: true } });
  await dialog(page).getByLabel('Compact').check();
  await button(dialog(page), 'Save').click();
  await sees(dialog(page), "Someone has changed this token's limits");
  await dialog(page).getByLabel('Compact').uncheck();
  await dialog(page).getByLabel('Name').fill('after');
  await submit(page, 'Save');
  expect(await stored()).toEqual(expect.objectContaining({ name: 'after', scope: { readOnly: true } }));
});

needs(
  'chromium',
  'bwrap',
  'curl',
)('a host that a rule is not enough for is said to be still refused', async () => {
  await berth.attempt('run_terminal_command', { command: 'curl -s http://inside.test/', workspace: 'fenced' });
  const page = await web.open(owner, '/settings/network');
  const refused = page.getByRole('region', { name: 'Refused hosts' });
  await button(refused, 'Allow').click();
  await sees(page, 'inside.test:80 is still refused');
  await sees(refused, 'Private address');
  await button(refused, 'Allow').click();
  await sees(page, 'inside.test:80 is allowed for fenced');
  await sees(page, 'Nothing was refused');
});

inChromium('allowances show the folder and variables in which they differ, and no credential', async () => {
  const hidden = 'c0rrect-h0rse-battery-staple';
  for (const rest of [{ cwd: '/tmp' }, { env: { STAGE: 'live', DSN: hidden } }]) {
    const call = berth.attempt('run_terminal_command', { workspace: 'asking', command: 'echo deploy', ...rest });
    const waiting = async () => (await owner.api('GET', '/api/approvals')).approvals;
    await expect.poll(waiting).toHaveLength(1);
    await owner.api('POST', '/api/approvals/:id', { id: (await waiting())[0]!.id, decision: 'always' });
    await call;
  }
  const page = await web.open(owner, '/approvals');
  const allowed = page.getByRole('region', { name: 'Always allowed' });
  await sees(allowed, 'in /tmp');
  await sees(allowed, 'STAGE=live · DSN=…');
  expect(await allowed.innerText()).not.toContain(hidden);
});

inChromium("Connect's sign follows the token of the client being set up, and its tokens differ in name", async () => {
  const ada = await addPerson(berth, 'ada');
  await ada.agent.call('workspace_info');
  const page = await web.open(ada, '/connect');
  await page.getByText('Cursor', { exact: true }).click();
  await sees(page, 'Connected already: agent');
  await ada.agent.call('workspace_info');
  await link(page, 'Watch it work').waitFor();

  await ada.api('POST', '/api/connect', { client: 'codex' });
  await page.getByText('Codex', { exact: true }).click();
  await button(page, 'Create a token').click();
  await sees(page, 'named codex-2');
  await (await ada.connect({}, 'laptop')).agent.call('workspace_info');
  await sees(page, 'laptop called workspace_info');
  expect(await link(page, 'Watch it work').count()).toBe(0);
  await (await berth.connect(await page.getByText(/^berth_/).innerText())).call('workspace_info');
  await sees(page.getByRole('status').filter({ hasText: 'Watch it work' }), 'codex-2 called');
});

inChromium('an error is put in words for a person, and stays as it was for a program', async () => {
  const page = await web.open(owner, '/settings/members');
  await button(page, 'Invite a member').click();
  await dialog(page).getByLabel('Name').fill('José');
  await button(dialog(page), 'Invite').click();
  await sees(dialog(page), /^Check the name: use up to 63 /);

  const reply = async (...request: Parameters<Person['fetch']>) => (await owner.fetch(...request)).json();
  expect(await reply('POST', '/api/workspaces', { name: 'My Project' })).toMatchObject({
    message: expect.stringContaining('at name'),
    explanation: expect.stringMatching(/^Check the name: use up to 40 /),
  });
  expect(await reply('GET', '/api/workspaces/default/folder?path=list_files')).toMatchObject({
    message: expect.stringContaining('glob_files'),
    explanation: 'list_files does not exist.',
  });
});

test('no field of the console cuts a long paste, since the server says what its limit is', () => {
  const folder = new URL('../../console/', import.meta.url);
  const sources = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.tsx'));
  expect(sources.filter((name) => readFileSync(new URL(name, folder), 'utf8').includes('maxLength'))).toEqual([]);
});
