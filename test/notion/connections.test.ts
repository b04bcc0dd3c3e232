import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import type { Agent } from '../support/agent.ts';
import { addPerson, type Person } from '../support/people.ts';
import { TOKEN } from './stand-in/server.ts';
import { useNotion } from './support.ts';

const { notion, berth } = useNotion();
const tokenOf = (name: string) => `ntn_${name}0123456789abcdefghijklmnop`;
for (const name of ['ada', 'club', 'spare']) {
  notion.integrations.set(tokenOf(name), `${name}'s Notion`);
  notion.addPage(`Page of ${name}`, [], [tokenOf(name)]);
}
let ada: Person;
let bob: Person;
beforeAll(async () => {
  [ada, bob] = [await addPerson(berth, 'ada'), await addPerson(berth, 'bob')];
});

const titles = async (agent: Agent, connection?: string) =>
  (await agent.call('notion_search', { query: '', connection })).data.results.map(({ title }: any) => title);
const notionTools = async (agent: Agent) =>
  (await agent.toolNames()).filter((name) => /^(notion|project|mission|codex)_/.test(name));

test('a member has no Notion tools until they bring a connection, and then reaches only their own', async () => {
  expect(await notionTools(berth.agent)).toHaveLength(6);
  expect(await notionTools(ada.agent)).toEqual([]);
  expect((await ada.agent.fail('notion_search', { query: '' })).code).toBe('E_DISABLED');
  expect(
    await ada.api('PUT', '/api/notion/connections/:name', { name: 'Work', token: ` ${tokenOf('ada')}\n` }),
  ).toMatchObject({
    name: 'work',
    mine: true,
    workspaceName: "ada's Notion",
  });
  expect(await titles(ada.agent)).toEqual(['Page of ada']);
  expect(await titles(berth.agent)).toEqual(['Home']);
  expect((await ada.agent.fail('notion_search', { query: '', connection: 'owner/default' })).code).toBe('E_NOT_FOUND');
  expect((await berth.fail('notion_search', { query: '', connection: 'ada/work' })).code).toBe('E_NOT_FOUND');
  expect((await ada.agent.fail('notion_create_page', { title: 'a', content: '', parentPageId: '' })).message).toContain(
    'no root page',
  );
});

test('with several connections, the call names one', async () => {
  await ada.api('PUT', '/api/notion/connections/:name', { name: 'club', token: tokenOf('club') });
  expect((await ada.agent.fail('notion_search', { query: '' })).message).toContain('club, work');
  expect(await titles(ada.agent, 'Club')).toEqual(['Page of club']);
  expect((await berth.connect(ada.token)).client.getInstructions()).toContain('club, work');
});

test('only its member shares a connection, and the share ends with it or at their word', async () => {
  await expect(
    bob.api('PUT', '/api/notion/connections/:name/shares/:member', { name: 'club', member: 'bob' }),
  ).rejects.toMatchObject({ code: 'E_NOT_FOUND' });
  await expect(
    berth.api('PUT', '/api/notion/connections/:name/shares/:member', { name: 'club', member: 'owner' }),
  ).rejects.toMatchObject({ code: 'E_NOT_FOUND' });
  await expect(
    bob.api('DELETE', '/api/notion/connections/:name', { name: 'club', member: 'ada' }),
  ).rejects.toMatchObject({ code: 'E_DENIED' });
  expect((await bob.api('GET', '/api/notion/connections')).connections).toEqual([]);

  await ada.api('PUT', '/api/notion/connections/:name/shares/:member', { name: 'club', member: 'bob' });
  expect(await titles(bob.agent)).toEqual(['Page of club']);
  expect((await bob.agent.fail('notion_search', { query: '', connection: 'ada/work' })).code).toBe('E_NOT_FOUND');
  await ada.api('DELETE', '/api/notion/connections/:name/shares/:member', { name: 'club', member: 'bob' });
  expect(await notionTools(bob.agent)).toEqual([]);

  await ada.api('PUT', '/api/notion/connections/:name/shares/:member', { name: 'club', member: 'bob' });
  await ada.api('DELETE', '/api/notion/connections/:name', { name: 'club' });
  await ada.api('PUT', '/api/notion/connections/:name', { name: 'club', token: tokenOf('club') });
  expect(await notionTools(bob.agent)).toEqual([]);
});

test('a token or root page that Notion refuses is not stored, and NOTION_TOKEN is not replaced', async () => {
  await expect(
    bob.api('PUT', '/api/notion/connections/:name', { name: 'default', token: 'ntn_wrong' }),
  ).rejects.toThrow(/does not accept.*Nothing was stored/);
  const rootPageId = notion.addPage('Unshared', [], []).id;
  await expect(
    bob.api('PUT', '/api/notion/connections/:name', { name: 'default', token: tokenOf('spare'), rootPageId }),
  ).rejects.toThrow('Connections');
  expect((await bob.api('GET', '/api/notion/connections')).connections).toEqual([]);
  await expect(
    berth.api('PUT', '/api/notion/connections/:name', { name: 'default', token: tokenOf('spare') }),
  ).rejects.toThrow('NOTION_TOKEN');
  await expect(berth.api('DELETE', '/api/notion/connections/:name', { name: 'default' })).rejects.toThrow(
    'NOTION_TOKEN',
  );
});

test('no token is on disk in the clear, in a reply or in a workspace, and connections outlive a restart', async () => {
  const seen = [JSON.stringify(await berth.api('GET', '/api/notion/connections')), await berth.sh('env'), berth.output];
  for (const entry of readdirSync(berth.dataDir, { recursive: true, withFileTypes: true }))
    if (entry.isFile() && !entry.parentPath.includes('/daemon'))
      seen.push(readFileSync(join(entry.parentPath, entry.name), 'latin1'));
  expect(seen.join()).toContain("ada's Notion");
  for (const token of [TOKEN, tokenOf('ada'), tokenOf('club')]) expect(seen.join().includes(token)).toBe(false);
  await berth.restart();
  expect(await titles(ada.agent, 'work')).toEqual(['Page of ada']);
});

test('the command line adds, lists, shares, checks and removes', async () => {
  expect((await berth.cli('notion', 'add', tokenOf('spare'))).stderr).toContain("shell's history");
  expect((await berth.cli('notion', 'add', 'spare')).stderr).toContain('No token');
  expect((await berth.cliWithInput(`${tokenOf('spare')}\r\n`, 'notion', 'add', 'spare')).stdout).toContain(
    'Stored owner/spare',
  );
  expect((await berth.cli('notion', 'share', 'default', 'bob')).stdout).toContain('shared with bob');
  expect(await titles(bob.agent, 'owner/default')).toEqual(['Home']);
  expect((await berth.cli('notion')).stdout).toMatch(/owner +default +\(NOTION_TOKEN\) +\S+ +bob/);
  expect((await berth.cli('notion', 'check', 'work', '--member', 'ada')).stdout).toBe("ok: reaches ada's Notion\n");
  expect((await berth.cli('notion', 'remove', 'spare')).stdout).toContain('Removed owner/spare');
});

test('doctor checks each connection, and names the one that was revoked', async () => {
  const finding = async () =>
    (await berth.api('POST', '/api/doctor')).findings.find(({ name }: any) => name === 'notion');
  expect(await finding()).toMatchObject({
    status: 'ok',
    detail: expect.stringContaining('owner/default: reaches Acme; new pages go under "Home"'),
  });
  notion.integrations.delete(tokenOf('club'));
  expect(await finding()).toMatchObject({
    status: 'failed',
    detail: expect.stringMatching(/ada\/club: Notion does not accept.*\nada\/work: reaches/),
    remedy: expect.stringContaining('berth notion add club --member ada'),
  });
});

test("a removed member's connections and shares go with them", async () => {
  await berth.api('DELETE', '/api/notion/connections/:name/shares/:member', { name: 'default', member: 'bob' });
  await ada.api('PUT', '/api/notion/connections/:name/shares/:member', { name: 'work', member: 'bob' });
  await berth.api('DELETE', '/api/members/:member', { member: 'ada' });
  expect(await notionTools(bob.agent)).toEqual([]);
  expect((await berth.api('GET', '/api/notion/connections')).connections.map(({ member }: any) => member)).toEqual([
    'owner',
  ]);
});

test('a member has room for 20 connections', async () => {
  const cy = await addPerson(berth, 'cy');
  const connect = (place: number) =>
    cy.api('PUT', '/api/notion/connections/:name', { name: `n${place}`, token: tokenOf('spare') });
  for (let place = 1; place <= 20; place++) await connect(place);
  await expect(connect(21)).rejects.toMatchObject({ code: 'E_TOO_LARGE' });
  await connect(20);
});

// Last, since the stand-in stays stopped.
test('an unreachable Notion is told as such', async () => {
  notion.stop();
  expect((await berth.fail('notion_search', { query: '' })).text).toMatch(/^E_UPSTREAM: Notion cannot be reached/);
});
