import { beforeAll, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { foldersOnDisk, view } from './support.ts';

const config = {
  workspaces: { fenced: { network: 'none', members: ['ada'], env: { STAGE: 'fenced' }, secrets: ['KEY'] } },
  templates: { app: { setup: 'mkdir -p node_modules; echo installed >> node_modules/log' } },
};
const berth = useBerth({ config });
let ada: Person;
beforeAll(async () => {
  ada = await addPerson(berth, 'ada');
});

test("a fork has its parent's files and a set-up of its own, and the two go their own ways", async () => {
  await berth.call('create_workspace', { name: 'parent', template: 'app' });
  await berth.sh('echo one > a.txt', { workspace: 'parent' });
  const { text } = await berth.call('create_workspace', { name: 'child', from_workspace: 'parent' });
  expect(text).toMatch(/from workspace parent.*node_modules.*set-up command succeeded/s);
  expect(await berth.sh('cat a.txt node_modules/log; echo two > a.txt', { workspace: 'child' })).toBe(
    'one\ninstalled\n',
  );
  expect(await berth.sh('cat a.txt', { workspace: 'parent' })).toBe('one\n');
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
