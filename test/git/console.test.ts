import { afterAll, expect } from 'vitest';
import { button, chooseFromMenu, dialog, link, row, sees, submit, useConsole } from '../console/support.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { trustForges } from './certificate.ts';
import { githubRoutes } from './stand-in/github.ts';
import { StandIn, TOKEN } from './stand-in/server.ts';
import { Checkout } from './support.ts';

const forge = new StandIn();
const berth = useBerth({}, async (unstarted) => {
  await forge.start('github.forge.test', '/api/v3', githubRoutes(forge));
  trustForges(unstarted, forge.certificate.certFile);
});
const { open } = useConsole(berth);
afterAll(() => forge.stop());

needs('chromium', 'bwrap')(
  "an owner connects a forge, sets its limits and the rules, and sees a workspace's branch and request",
  async () => {
    const owner = await addPerson(berth, 'owner');
    const viewer = await addPerson(berth, 'vi', 'viewer');
    const name = 'github.forge.test';
    const page = await open(owner, '/settings/git');
    await button(page, 'New connection').click();
    await dialog(page).getByLabel('Address').fill(forge.url);
    await dialog(page).getByLabel('Access token').fill('not-the-token');
    await button(dialog(page), 'Connect').click();
    await sees(dialog(page), 'does not accept that token');
    await dialog(page).getByLabel('Access token').fill(TOKEN);
    await submit(page, 'Connect');
    await chooseFromMenu(page, name, 'Limit');
    await dialog(page).getByLabel('Repositories').fill('Team/App, tools/*');
    await submit(page, 'Save');
    await chooseFromMenu(page, name, 'Lend to workspaces');
    await dialog(page).getByLabel('default').check();
    await submit(page, 'Save');
    await sees(row(page, name), 'Yours · GitHub, as ada · team/app, tools/* · lent to default');
    await page.getByLabel('Tags').selectOption('Wait for approval');
    await expect.poll(async () => (await berth.api('GET', '/api/git/rules')).edited).toEqual({ tags: 'ask' });

    const work = await Checkout.create(owner.agent, 'ticket', forge.repository('team/app'));
    await work.sh('git switch -qc topic');
    await work.commit();
    const { url } = await work.open({ title: 'Show <b>totals</b>' });
    await work.commit();
    await page.goto(`${berth.url}/console/workspaces/ticket`);
    await sees(page.getByRole('group', { name: 'Git' }), 'topic · 1 unpushed commit');
    expect(await link(page, '#1 Show <b>totals</b>').getAttribute('href')).toBe(url);
    await chooseFromMenu(page, 'ticket', 'Delete');
    await sees(dialog(page), 'It has 1 unpushed commit.');

    const theirs = await open(viewer, '/settings/git');
    await sees(theirs, 'No connections');
    expect(await theirs.getByLabel('Tags').isDisabled()).toBe(true);
  },
);
