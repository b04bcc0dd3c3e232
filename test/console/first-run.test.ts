import { expect } from 'vitest';
import { ownBerth, useBerth } from '../support/berth.ts';
import { addPerson, PASSWORD } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { button, link, sees, useConsole, watch } from './support.ts';

const berth = useBerth();
const web = useConsole(berth);
const inChromium = needs('chromium');

inChromium(
  'the link that start-up prints leads to a connected agent, and the sign turns green at its first call',
  async () => {
    const fresh = await ownBerth().open();
    const page = await web.visitor({ permissions: ['clipboard-read', 'clipboard-write'] });
    await watch(page, fresh);
    const copy = async (what: string) => {
      await button(page, `Copy ${what}`).click();
      return page.evaluate(() => navigator.clipboard.readText());
    };
    await page.goto(/Console +(\S+)/.exec(fresh.output)![1]!);
    await page.getByLabel('Password').fill(PASSWORD);
    await button(page, 'Save and sign in').click();
    await sees(page, 'Waiting for the first call');
    expect(await copy('the MCP URL')).toBe(`${fresh.url}/mcp`);

    await page.getByText('ChatGPT', { exact: true }).click();
    await sees(page, /ChatGPT cannot reach this URL/);
    expect(await button(page, 'Create a token').count()).toBe(0);
    await page.getByText('Claude Code', { exact: true }).click();
    await button(page, 'Create a token').click();
    const token = await copy('the token');
    expect(await copy('step 1')).toContain(`'${fresh.url}/mcp' --header 'Authorization: Bearer ${token}'`);

    const agent = await fresh.connect(token);
    await agent.toolNames();
    expect((await fresh.cli('doctor')).stdout).toContain('workspace_info answered');
    expect(await fresh.api('GET', '/api/agents')).toEqual({ firstCallAt: null, agents: [] });
    await agent.call('workspace_info');
    await sees(page.getByRole('status'), 'claude-code called workspace_info');

    await fresh.restart();
    await page.goto(fresh.url);
    await page.waitForURL('**/console/workspaces');
  },
);

inChromium("another member's agent, or one already at work, does not turn the sign green", async () => {
  const ada = await addPerson(berth, 'ada');
  await ada.agent.call('workspace_info');
  const page = await web.open(ada, '/connect');
  await sees(page, 'Waiting for a new agent');
  await berth.call('workspace_info');
  await ada.agent.call('list_files');
  await page.waitForResponse(
    async (response) => response.url().endsWith('/agents') && /list_files/.test(await response.text()),
  );
  await page.getByText('Another client').click();
  await button(page, 'Create a token').click();
  const token = await page.getByText(/^berth_/).innerText();
  expect(await link(page, 'Watch it work').count()).toBe(0);
  await (await berth.connect(token)).call('workspace_info');
  await link(page, 'Watch it work').waitFor();
});

inChromium('a page says when the server is away, and goes on by itself when it is back', async () => {
  const bea = await addPerson(berth, 'bea');
  const page = await web.open(bea, '/workspaces/default');
  await bea.agent.sh('echo before');
  await sees(page, 'echo before');
  await berth.stop('SIGKILL');
  await sees(page, 'Berth does not answer');
  await sees(page, 'echo before');
  await berth.start();
  await bea.agent.sh('echo after');
  await sees(page, 'echo after');
  await page.getByText('Berth does not answer').waitFor({ state: 'detached' });
});

inChromium('someone who is signed out is taken to sign in, comes back to their page, and can sign out', async () => {
  const cy = await addPerson(berth, 'cy');
  const page = await web.open(cy, '/workspaces/default/files?folder=.');
  await button(page, 'Upload').waitFor();
  await berth.api('DELETE', '/api/members/:member/sessions', { member: 'cy' });
  await cy.signInOn(page);
  await page.waitForURL('**/console/workspaces/default/files?folder=.');
  await button(page, 'Account of cy').click();
  await page.getByRole('menuitem', { name: 'Sign out' }).click();
  await page.waitForURL(/\/sign-in/);
  expect((await page.request.get(`${berth.url}/api/session`)).status()).toBe(401);
});
