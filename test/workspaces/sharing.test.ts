import { beforeAll, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';

const berth = useBerth({
  config: {
    workspaces: { payroll: { members: [' Ada '] }, vault: { members: null } },
    templates: { release: { members: ['ada'] } },
    quotas: { Cy: { workspaces: 1 }, bo: { disk_mb: 1 } },
  },
});

let ada: Person;
let bo: Person;
let cy: Person;
let vi: Person;
beforeAll(async () => {
  ada = await addPerson(berth, 'ada');
  bo = await addPerson(berth, 'bo');
  cy = await addPerson(berth, 'cy');
  vi = await addPerson(berth, 'vi', 'viewer');
  await ada.api('POST', '/api/workspaces', { name: 'pair', members: ['BO', 'vi'] });
});

const namesFor = async ({ agent }: Pick<Person, 'agent'>) =>
  (await agent.call('list_workspaces')).data.workspaces.map(({ name }: any) => name);

test("two members' agents edit one file at once, lose nothing, and the audit log tells them apart", async () => {
  const slots = Array.from({ length: 40 }, (_, index) => ({ index, person: index % 2 ? ada : bo }));
  const file = { workspace: 'pair', path: 'plan.txt' };
  await ada.agent.call('write_text_file', { ...file, content: slots.map(({ index }) => `<${index}>\n`).join('') });
  await Promise.all(
    slots.map(({ index, person }) =>
      person.agent.call('edit_text_file', { ...file, edits: [{ old_string: `<${index}>`, new_string: person.name }] }),
    ),
  );
  expect((await bo.agent.call('read_text_file', file)).data.text).toBe('bo\nada\n'.repeat(20));
  const edits = berth.auditEntries().filter(({ event, tool }) => event === 'call' && tool === 'edit_text_file');
  for (const { name, tokenId } of [ada, bo])
    expect(edits.filter((entry) => entry.member === name && entry.tokenId === tokenId)).toHaveLength(20);
});

test('a third member cannot tell it from one that does not exist', async () => {
  expect(await namesFor(cy)).toEqual(['default']);
  const missing = await cy.agent.fail('list_files', { workspace: 'nope' });
  const attempts = {
    list_files: { workspace: 'pair' },
    delete_workspace: { name: 'pair' },
    create_workspace: { name: 'copy', from_workspace: 'pair' },
  };
  for (const [tool, args] of Object.entries(attempts))
    expect((await cy.agent.fail(tool, args)).text).toBe(missing.text.replace('nope', 'pair'));
  expect((await (await berth.connect(cy.token, '/mcp/pair')).fail('list_files')).code).toBe('E_NOT_FOUND');
  await expect(cy.api('GET', '/api/workspaces/:workspace', { workspace: 'pair' })).rejects.toMatchObject({
    code: 'E_NOT_FOUND',
  });
  await expect(
    cy.api('PUT', '/api/workspaces/:workspace/members/:member', { workspace: 'pair', member: 'cy' }),
  ).rejects.toMatchObject({ code: 'E_NOT_FOUND' });
});

test('only its creator or an owner shares or deletes it, and a viewer only looks', async () => {
  expect((await bo.agent.fail('delete_workspace', { name: 'pair' })).code).toBe('E_DENIED');
  await expect(
    bo.api('PUT', '/api/workspaces/:workspace/members/:member', { workspace: 'pair', member: 'cy' }),
  ).rejects.toMatchObject({ code: 'E_DENIED' });
  await expect(vi.api('POST', '/api/workspaces/:workspace/stop', { workspace: 'pair' })).rejects.toMatchObject({
    status: 403,
  });
  expect(await vi.api('GET', '/api/workspaces/:workspace', { workspace: 'pair' })).toMatchObject({
    members: ['bo', 'vi'],
    canManage: false,
  });
  expect(await ada.api('GET', '/api/workspaces/:workspace', { workspace: 'pair' })).toMatchObject({
    creator: 'ada',
    canManage: true,
  });
});

test('sharing and unsharing apply to an agent that is already connected', async () => {
  await ada.api('PUT', '/api/workspaces/:workspace/members/:member', { workspace: 'pair', member: 'cy' });
  await cy.agent.call('list_files', { workspace: 'pair' });
  await ada.api('DELETE', '/api/workspaces/:workspace/members/:member', { workspace: 'pair', member: 'cy' });
  expect((await cy.agent.fail('list_files', { workspace: 'pair' })).code).toBe('E_NOT_FOUND');
  await expect(
    ada.api('PUT', '/api/workspaces/:workspace/members/:member', { workspace: 'pair', member: 'zed' }),
  ).rejects.toThrow('no member "zed"');
  await expect(
    ada.api('DELETE', '/api/workspaces/:workspace/members/:member', { workspace: 'pair', member: 'ada' }),
  ).rejects.toThrow('always see it');
});

test('the configuration decides who has a named workspace or a template', async () => {
  expect(await namesFor(ada)).toEqual(['default', 'payroll', 'pair']);
  expect(await namesFor(berth)).toContain('vault');
  expect(await ada.api('GET', '/api/templates')).toEqual({ templates: [{ name: 'release' }] });
  expect((await cy.agent.fail('create_workspace', { name: 'x', template: 'release' })).code).toBe('E_NOT_FOUND');
  await expect(
    berth.api('PUT', '/api/workspaces/:workspace/members/:member', { workspace: 'payroll', member: 'cy' }),
  ).rejects.toThrow('in the configuration');
});

test('/mcp/<workspace> pins a connection to that workspace', async () => {
  const agent = await berth.connect(ada.token, '/mcp/pair');
  expect((await agent.call('workspace_info')).data.name).toBe('pair');
  expect(await namesFor({ agent })).toEqual(['pair']);
  expect((await agent.fail('list_files', { workspace: 'payroll' })).code).toBe('E_DENIED');
  expect((await agent.fail('create_workspace', { name: 'other' })).code).toBe('E_DENIED');
});

test("a member's quota holds against calls that race, and against recovery", async () => {
  const replies = await Promise.all(['one', 'two'].map((name) => cy.agent.attempt('create_workspace', { name })));
  expect(replies.filter(({ isError }) => isError).map(({ text }) => text)).toEqual([
    expect.stringContaining('the quota is 1'),
  ]);
  const { name } = replies.find(({ isError }) => !isError)!.data;
  await cy.agent.call('delete_workspace', { name });
  await cy.agent.call('create_workspace', { name: 'three' });
  await expect(cy.api('POST', '/api/deleted-workspaces/:workspace/recover', { workspace: name })).rejects.toThrow(
    'the quota is 1',
  );
  expect((await bo.api('GET', '/api/deleted-workspaces')).workspaces).toEqual([]);
  await expect(bo.api('DELETE', '/api/deleted-workspaces/:workspace', { workspace: name })).rejects.toMatchObject({
    code: 'E_NOT_FOUND',
  });
});

test('deleted files count toward the disk quota until they are purged', async () => {
  await bo.agent.call('create_workspace', { name: 'big' });
  await bo.agent.sh('head -c 2M /dev/urandom > blob', { workspace: 'big' });
  await bo.agent.call('delete_workspace', { name: 'big' });
  expect((await bo.agent.fail('create_workspace', { name: 'more' })).code).toBe('E_NO_SPACE');
  await bo.api('DELETE', '/api/deleted-workspaces/:workspace', { workspace: 'big' });
  await bo.agent.call('create_workspace', { name: 'more' });
});

test("a removed member's workspace stays, and a new member of that name does not get it", async () => {
  await berth.api('DELETE', '/api/members/:member', { member: 'bo' });
  expect(await berth.api('GET', '/api/workspaces/:workspace', { workspace: 'more' })).toMatchObject({ creator: null });
  expect(await namesFor(await addPerson(berth, 'bo'))).toEqual(['default']);
});
