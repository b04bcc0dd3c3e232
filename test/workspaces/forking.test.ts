import { beforeAll, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { foldersOnDisk, view } from './support.ts';

const config = {
  workspaces: { fenced: { network: 'none', members: ['ada'], env: { STAGE: 'fenced' }, secrets: ['KEY'] } },
  templates: {
    app: { setup: 'mkdir -p node_modules; echo installed >> node_modules/log' },
    broken: { setup: 'exit 3' },
  },
};
const berth = useBerth({ config });
let ada: Person;
beforeAll(async () => {
  ada = await addPerson(berth, 'ada');
});

test("a fork has its parent's files and dependencies with no set-up, and the two go their own ways", async () => {
  await berth.call('create_workspace', { name: 'parent', template: 'app' });
  await berth.sh('echo one > a.txt', { workspace: 'parent' });
  const { text } = await berth.call('create_workspace', { name: 'child', from_workspace: 'parent' });
  expect(text).toMatch(/from workspace parent.*dependencies and home folder/s);
  expect(text).not.toContain('set-up command');
  expect(await berth.sh('cat a.txt node_modules/log; echo two > a.txt', { workspace: 'child' })).toBe(
    'one\ninstalled\n',
  );
  expect(await berth.sh('cat a.txt', { workspace: 'parent' })).toBe('one\n');
});

test('a fork from a checkpoint lacks the dependencies, and so runs set-up', async () => {
  const { id } = (await berth.call('create_checkpoint', { workspace: 'parent' })).data;
  const { text } = await berth.call('create_workspace', {
    name: 'again',
    from_workspace: 'parent',
    from_checkpoint: id,
  });
  expect(text).toMatch(/node_modules.*set-up command succeeded/s);
  expect(await berth.sh('cat a.txt node_modules/log', { workspace: 'again' })).toBe('one\ninstalled\n');
});

test('a fork names what it could not read, and leaving a credential out follows no link', async () => {
  const script =
    'echo x > closed; chmod 0 closed; mkdir aws; echo kept > aws/credentials; ln -s ../from-files/aws ~/.aws';
  await berth.sh(script, { workspace: 'parent' });
  const { text } = await berth.call('create_workspace', { name: 'careful', from_workspace: 'parent' });
  expect(text).toContain('1 could not be read and were left out, such as files/closed.');
  expect(await berth.sh('cat aws/credentials', { workspace: 'parent' })).toBe('kept\n');
});

test('a failed set-up is said in every list, after a restart too, and of a fork', async () => {
  await berth.call('create_workspace', { name: 'broken', template: 'broken' });
  await berth.call('create_workspace', { name: 'broken-too', from_workspace: 'broken' });
  await berth.restart();
  const setupFailure = 'setup failed (exit code 3)';
  expect((await berth.call('list_workspaces')).text).toMatch(/^broken-too: .*not fully set up: setup failed/m);
  expect((await berth.call('workspace_info', { workspace: 'broken' })).data).toMatchObject({ setupFailure });
  expect(await view(berth, 'broken')).toMatchObject({ setupFailure });
  expect(await view(berth, 'parent')).toMatchObject({ setupFailure: null });
  expect((await berth.cli('workspace', 'list')).stdout).toMatch(/^broken +\w+, set-up failed/m);
});

test("from_checkpoint alone forks the caller's own workspace as it was", async () => {
  await berth.sh('echo early > a.txt');
  const { id } = (await berth.call('create_checkpoint')).data;
  await berth.sh('echo late > a.txt');
  await berth.call('create_workspace', { name: 'earlier', from_checkpoint: id });
  expect(await berth.sh('cat a.txt', { workspace: 'earlier' })).toBe('early\n');

  const before = foldersOnDisk(berth);
  expect((await berth.fail('create_workspace', { name: 'never', from_checkpoint: 'nothing' })).code).toBe(
    'E_NOT_FOUND',
  );
  expect(foldersOnDisk(berth)).toEqual(before);
});

test("a fork, and its fork, stay inside their parent's fence and are not shared", async () => {
  await berth.call('create_workspace', { name: 'copy', from_workspace: 'fenced' });
  await berth.call('create_workspace', { name: 'copy-2', from_workspace: 'copy' });
  expect(await view(berth, 'copy-2')).toMatchObject({ network: 'none', members: [] });
  expect(await berth.sh('echo $STAGE', { workspace: 'copy-2' })).toBe('fenced\n');
  expect((await ada.agent.fail('list_files', { workspace: 'copy' })).code).toBe('E_NOT_FOUND');
});

test("a fork loses its parent's secrets when its creator loses the parent", async () => {
  await berth.api('PUT', '/api/secrets/:name', { name: 'KEY', value: 'a-value-for-the-test' });
  await ada.agent.call('create_workspace', { name: 'hers', from_workspace: 'fenced' });
  const keyLength = () => ada.agent.sh('printf %s "$KEY" | wc -c', { workspace: 'hers' });
  expect(await keyLength()).toBe('20\n');
  berth.configure({ workspaces: { fenced: { ...config.workspaces.fenced, members: [] } } });
  await berth.restart();
  expect(await keyLength()).toBe('0\n');
});
