import { beforeAll, expect, test } from 'vitest';
import { button, chooseFromMenu, dialog, row, sees, submit, useConsole } from '../console/support.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { built, GATE, heldAtGate, templateOf } from './support.ts';

const berth = useBerth({ config: { templates: { fixed: { network: 'full' } } } });
const web = useConsole(berth);
let ada: Person;
let bob: Person;
beforeAll(async () => {
  [ada, bob] = [await addPerson(berth, 'ada'), await addPerson(berth, 'bob')];
});

test('a template from the command line is offered to its members, and changes only where it is told to', async () => {
  const made = ['--setup', 'echo "$STAGE" > stage\r\necho done', '--env', 'STAGE=a=b', '--members', 'Ada'];
  expect(await berth.cli('template', 'set', 'Tools', ...made, '--description', 'Old')).toMatchObject({ exitCode: 0 });
  await berth.cli('template', 'set', 'tools', '--secret', 'KEY', '--description', '');
  expect((await templateOf(berth, 'tools')).definition).toEqual({
    setup: 'echo "$STAGE" > stage\necho done',
    env: { STAGE: 'a=b' },
    members: ['ada'],
    secrets: ['KEY'],
  });
  await berth.api('PUT', '/api/secrets/:name', { name: 'KEY', value: 'a-plain-value' });
  await ada.agent.call('create_workspace', { name: 'mine', template: 'tools' });
  expect(await ada.agent.sh('cat stage; echo $KEY', { workspace: 'mine' })).toBe('a=b\n[masked:KEY]\n');
  expect((await bob.agent.fail('create_workspace', { name: 'his', template: 'tools' })).code).toBe('E_NOT_FOUND');
});

test('its workspaces follow it at the next start, and lose its secrets when their creator loses it', async () => {
  await berth.cli('template', 'set', 'tools', '--members', 'bob', '--env', 'STAGE=later');
  await berth.restart();
  expect(await ada.agent.sh('echo "$STAGE [$KEY]"', { workspace: 'mine' })).toBe('later []\n');
});

test.each([
  [{ name: 'fixed' }, 'The configuration file has a template'],
  [{ name: '../up' }, 'letters, digits'],
  [{ image: 'stranger/image' }, 'runs no images'],
  [{ root: true }, 'Root is not permitted'],
  [{ private_hosts: ['db.test'] }, 'private_hosts'],
  [{ git_url: 'https://ada:password@git.test/a/b.git' }, 'name a git connection instead'],
  [{ git_url: 'https://git.test/a/b.git', prebuild: true, git_connection: 'ada/forge' }, 'one of your own'],
  [{ git_url: 'https://git.test/a/b.git', prebuild: true, git_connection: 'owner/none' }, 'No owner has'],
  [{ members: ['adda'] }, 'no member "adda"'],
  [{ pool: 1e6 }, 'pool'],
])('%j is refused', async (fields: any, words) => {
  const { name = 'refused', ...body } = fields;
  await expect(berth.rawApi('PUT', `/api/templates/${encodeURIComponent(name)}`, body)).rejects.toThrow(words);
  expect(await templateOf(berth, 'refused')).toBeUndefined();
});

test('a template is withdrawn while the configuration does not permit it, and the others stay', async () => {
  await berth.api('PUT', '/api/templates/:name', { name: 'open', network: 'full' });
  berth.configure({ templates: { fixed: {} } });
  await expect.poll(async () => (await templateOf(berth, 'open')).problem).toContain('full is not permitted');
  expect((await bob.api('GET', '/api/templates')).templates.map(({ name }) => name)).toEqual(['fixed', 'tools']);
  expect((await berth.cli('template', 'remove', 'open')).exitCode).toBe(0);
  expect((await berth.cli('template', 'remove', 'fixed')).stderr).toContain('Remove it there');
});

needs('chromium')('an owner makes a template in the console, watches its build, and sees it fail', async () => {
  const page = await web.open(await addPerson(berth, 'owner'), '/settings/templates');
  await button(page, 'New template').click();
  await dialog(page).getByLabel(/^Name/).fill('site');
  await dialog(page).getByLabel('Set-up command').fill(`echo '<b>installing</b>'; ${GATE}`);
  await dialog(page).getByLabel('Copies kept running').fill('1');
  expect(await dialog(page).getByLabel('Network').locator('option').allInnerTexts()).not.toContain('full');
  await submit(page, 'Save');
  await sees(row(page, 'site'), 'Building');
  await button(row(page, 'site'), 'Builds').click();
  await sees(dialog(page), '<b>installing</b>');
  (await heldAtGate(berth)).release();
  await sees(dialog(page), 'Ready');
  await page.keyboard.press('Escape');
  await sees(row(page, 'site'), '1 of 1 running');

  const { id } = await built(berth, 'site');
  await chooseFromMenu(page, 'site', 'Edit');
  await dialog(page).getByLabel('Set-up command').fill('exit 7');
  await submit(page, 'Save');
  await sees(row(page, 'site'), /exit code 7.*last good build/);
  expect(await templateOf(berth, 'site')).toMatchObject({ goodBuild: { id }, definition: { pool: 1 } });
  await chooseFromMenu(page, 'site', 'Remove');
  await submit(page, 'Remove');
  await row(page, 'site').waitFor({ state: 'detached' });
});
