import { beforeAll, expect } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { button, chooseFromMenu, dialog, link, row, sees, submit, useConsole } from './support.ts';

const berth = useBerth({ config: { templates: { broken: { setup: 'echo no compiler; exit 3' } } } });
const web = useConsole(berth);
const inChromium = needs('chromium');
let ada: Person;
let viewer: Person;
beforeAll(async () => {
  ada = await addPerson(berth, 'ada');
  viewer = await addPerson(berth, 'vic', 'viewer');
});

inChromium('a workspace is created, forked, extended, shared, stopped, deleted and recovered', async () => {
  const page = await web.open(ada, '/workspaces');
  await button(page, 'New workspace').click();
  await dialog(page).getByLabel('Name').fill('no spaces');
  await button(dialog(page), 'Create').click();
  await sees(dialog(page).getByRole('alert'), /letters, digits and inner dashes/);
  await dialog(page).getByLabel('Name').fill(' Draft ');
  await dialog(page).getByLabel('Expires after').selectOption('1 hour');
  await submit(page, 'Create');
  await page.waitForURL('**/workspaces/draft');
  await ada.agent.sh('echo kept > note.txt', { workspace: 'draft' });

  await chooseFromMenu(page, 'draft', 'Fork');
  await dialog(page).getByLabel('Name').fill('copy');
  await submit(page, 'Fork');
  await page.waitForURL('**/workspaces/copy');
  expect(await ada.agent.sh('cat note.txt', { workspace: 'copy' })).toBe('kept\n');

  await link(page, 'Workspaces').first().click();
  const card = page.getByRole('article', { name: 'draft' });
  await sees(card, /^[\d.]+ MB$/);
  await sees(card, /^\d+%$/);
  await chooseFromMenu(page, 'draft', 'Extend');
  await dialog(page).getByLabel('Put off its expiry by').selectOption('8 hours');
  await submit(page, 'Extend');
  await sees(card, 'Expires in 9 hours');

  await chooseFromMenu(page, 'draft', 'Share');
  await dialog(page).getByLabel('vic').check();
  await submit(page, 'Save');
  await sees(card, 'ada, vic');
  expect((await viewer.api('GET', '/api/workspaces/:workspace', { workspace: 'draft' })).name).toBe('draft');

  await chooseFromMenu(page, 'draft', 'Stop');
  await submit(page, 'Stop');
  await sees(card, 'Stopped');

  await chooseFromMenu(page, 'draft', 'Delete');
  await submit(page, 'Delete');
  await card.waitFor({ state: 'detached' });
  await button(row(page, 'draft'), 'Recover').click();
  await submit(page, 'Recover');
  await card.waitFor();
  expect(await ada.agent.sh('cat note.txt', { workspace: 'draft' })).toBe('kept\n');

  await ada.api('DELETE', '/api/workspaces/:workspace', { workspace: 'copy' });
  await page.goto(`${berth.url}/console/workspaces/copy`);
  await sees(page, 'There is no such workspace for you');
  await link(page, 'Go to the workspaces').click();
  await button(row(page, 'copy'), 'Remove for good').click();
  await submit(page, 'Remove for good');
  expect((await ada.api('GET', '/api/deleted-workspaces')).workspaces).toEqual([]);
});

inChromium("a template's failed set-up is shown with its output", async () => {
  const page = await web.open(ada, '/workspaces');
  await button(page, 'New workspace').click();
  await dialog(page).getByLabel('Name').fill('unready');
  await dialog(page).getByLabel('Template').selectOption('broken');
  await submit(page, 'Create');
  await sees(dialog(page), 'no compiler');
});

inChromium('a viewer is offered no change and none of the pages for owners', async () => {
  const page = await web.open(viewer, '/workspaces');
  await page.getByRole('article', { name: 'default' }).click();
  await link(page, 'Terminal').click();
  await sees(page, 'A viewer cannot type here');
  await link(page, 'Files').click();
  await link(page, 'Download').waitFor();
  expect(await page.getByRole('main').getByRole('button').count()).toBe(0);
  expect(await link(page, /Secrets|Audit log|Health/).count()).toBe(0);
  await page.goto(`${berth.url}/console/settings/audit`);
  await sees(page, 'This page is for owners');
});

inChromium('the keyboard alone creates a workspace, and gets into and out of its terminal', async () => {
  const page = await web.open(ada, '/workspaces');
  const { keyboard } = page;
  const focused = () => page.evaluate(() => document.activeElement?.textContent ?? '');
  async function tabTo(text: string) {
    await sees(page, text);
    for (let presses = 0; (await focused()) !== text; presses++) {
      expect(presses, `Tab never reaches "${text}"`).toBeLessThan(40);
      await keyboard.press('Tab');
    }
    await keyboard.press('Enter');
  }
  await tabTo('Skip to the content');
  await keyboard.press('Tab');
  expect(await focused()).toBe('New workspace');
  await keyboard.press('Enter');
  await dialog(page).locator('input:focus').waitFor();
  await keyboard.press('Escape');
  await expect.poll(focused).toBe('New workspace');
  await keyboard.press('Enter');
  await dialog(page).locator('input:focus').waitFor();
  await keyboard.type('by-keys\n');
  await page.waitForURL('**/workspaces/by-keys');
  await tabTo('Terminal');
  await tabTo('New shell');
  await page.locator('.xterm textarea:focus').waitFor({ state: 'attached' });
  await keyboard.type('echo $((6 * 7))x\n');
  await sees(page.locator('.xterm'), '42x');
  await keyboard.press('Shift+Escape');
  expect(await focused()).toContain('leaves the terminal');
});
