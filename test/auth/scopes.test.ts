import { beforeAll, expect, test } from 'vitest';
import type { Agent } from '../support/agent.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { changeDatabase } from './oauth-client.ts';

const berth = useBerth({ env: { BERTH_QUOTA_WORKSPACES: '20' } });
let owner: Person;
let ada: Person;
beforeAll(async () => {
  [owner, ada] = [await addPerson(berth, 'owner'), await addPerson(berth, 'ada')];
});

const create = (person: Person, name: string) => person.api('POST', '/api/workspaces', { name });
const remove = (workspace: string) => owner.api('DELETE', '/api/workspaces/:workspace', { workspace });
const reached = async (agent: Agent) => (await agent.call('list_workspaces')).data.workspaces.map(({ name }) => name);

/** An owner's token for a workspace that is then deleted, and whose name Ada takes. */
async function outlived(name: string) {
  await create(owner, name);
  const connection = await owner.connect({ workspaces: [name] });
  await remove(name);
  await create(ada, name);
  return connection;
}

test("a scope reaches a later workspace of its name only if the token's own member made it", async () => {
  const { agent, token } = await outlived('demo');
  for (const each of [agent, await berth.connect(token, '/mcp/demo')]) {
    expect((await each.fail('run_terminal_command', { command: 'true' })).text).toMatch(/E_DENIED.*earlier workspace/);
    expect(await each.fail('delete_workspace', { name: 'demo' })).toMatchObject({ code: 'E_DENIED' });
  }
  expect(await reached(agent)).toEqual([]);
  await remove('demo');
  await agent.call('create_workspace', { name: 'demo' });
  expect(await agent.sh('echo mine')).toBe('mine\n');
});

test("a scope keeps another member's workspace across deletion and recovery", async () => {
  await create(ada, 'kept');
  const { agent } = await owner.connect({ workspaces: ['kept'] });
  await remove('kept');
  await ada.api('POST', '/api/deleted-workspaces/:workspace/recover', { workspace: 'kept' });
  expect(await reached(agent)).toEqual(['kept']);
});

test('no other edit of a token points it at the later workspace, and setting the same scope again does', async () => {
  const { agent, tokenId: id } = await outlived('again');
  const scope = { workspaces: ['again', 'default'], readOnly: true };
  await owner.api('PATCH', '/api/tokens/:id', { id, scope });
  await owner.api('PATCH', '/api/tokens/:id', { id, name: 'renamed', scope });
  expect(await reached(agent)).toEqual(['default']);
  expect((await owner.api('PATCH', '/api/tokens/:id', { id, scope })).scope).toEqual(scope);
  expect((await reached(agent)).sort()).toEqual(['again', 'default']);
});

test('scopes that were stored as names alone keep what they rightly reach, and no more', async () => {
  const widened = await owner.connect({ workspaces: ['default'] });
  const [deleted, purged] = [await outlived('gone'), await outlived('purged')];
  await owner.api('DELETE', '/api/deleted-workspaces/:workspace', { workspace: 'purged' });
  await owner.api('PATCH', '/api/tokens/:id', { id: widened.tokenId, scope: { workspaces: ['default', 'purged'] } });
  const later = await owner.connect({ workspaces: ['gone'] });
  await berth.stop();
  changeDatabase(berth, 'UPDATE tokens SET workspace_ids = NULL');
  await berth.start();
  const names = await Promise.all([widened, deleted, purged, later].map(({ agent }) => reached(agent)));
  expect(names).toEqual([['default', 'purged'], [], [], ['gone']]);
});
