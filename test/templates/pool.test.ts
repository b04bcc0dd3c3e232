import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { ownBerth, useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { foldersOnDisk, isSandboxRunning, view } from '../workspaces/support.ts';
import { built, logOf, poolHas, templateOf } from './support.ts';

const app = {
  setup: 'mkdir node_modules; echo "$RANDOM$RANDOM key=$KEY" > node_modules/log; echo $HIDDEN > ~/hidden',
  secrets: ['KEY', 'HIDDEN'],
  pool: 2,
};
const config = { templates: { app } };
const berth = useBerth({ env: { BERTH_POOL_COPIES: '3', BERTH_IDLE_MINUTES: '0.001' }, config });
const idOf = async (name: string) => (await view(berth, name)).id;
const running = () => foldersOnDisk(berth).filter((id) => isSandboxRunning(berth, id));

let ada: Person;
beforeAll(async () => {
  ada = await addPerson(berth, 'ada');
  const { id } = await built(berth, 'app');
  await berth.api('PUT', '/api/secrets/:name', { name: 'KEY', value: 'a-plain-value' });
  await berth.api('PUT', '/api/secrets/:name', { name: 'HIDDEN', value: 'a-brokered-value', hosts: ['api.test'] });
  await berth.api('POST', '/api/templates/:name/builds', { name: 'app' });
  await built(berth, 'app', id);
  await poolHas(berth, 'app', 2);
});

test('a workspace is a copy that already ran, and gets its secrets only then', async () => {
  const waiting = running();
  expect(waiting).toHaveLength(2);
  await ada.agent.call('create_workspace', { name: 'first', template: 'app' });
  expect(waiting).toContain(await idOf('first'));
  expect(await logOf(berth, 'first')).toMatch(/^\d+ key=\n$/);
  const seen = await berth.sh('echo $KEY $HIDDEN $(cat ~/hidden) $HTTPS_PROXY', { workspace: 'first' });
  expect(seen).toMatch(/^\[masked:KEY\] (berth_placeholder_\w+) (?!\1)berth_placeholder_\w+ http:/);
  expect((await berth.api('GET', '/api/workspaces/:workspace/processes', { workspace: 'first' })).processes).toEqual(
    [],
  );
});

test('a refused call takes no copy, and a used one never returns', async () => {
  await poolHas(berth, 'app', 2);
  expect((await ada.agent.fail('create_workspace', { name: 'first', template: 'app' })).code).toBe('E_EXISTS');
  await berth.sh('touch used', { workspace: 'first' });
  await ada.agent.call('delete_workspace', { name: 'first' });
  expect((await templateOf(berth, 'app')).pool).toEqual({ ready: 2, wanted: 2 });
});

test('members who ask at once each get a copy of their own, also past the pool', async () => {
  const names = ['w1', 'w2', 'w3', 'w4'];
  const agents = [ada.agent, berth.agent];
  await Promise.all(names.map((name, at) => agents[at % 2]!.call('create_workspace', { name, template: 'app' })));
  for (const workspace of names)
    expect(await berth.sh(`touch ${workspace}; ls`, { workspace })).toBe(`node_modules\n${workspace}\n`);
  expect(new Set(await Promise.all(names.map((name) => logOf(berth, name)))).size).toBe(1);
  expect((await ada.agent.call('list_workspaces')).data.workspaces.map(({ name }) => name).sort()).toEqual([
    'default',
    'w1',
    'w3',
  ]);
  expect((await ada.api('GET', '/api/workspaces')).quota.workspaces).toBe(2);
});

test.each(['SIGKILL', 'SIGTERM'] as const)('the build and the copies outlast %s', async (signal) => {
  await poolHas(berth, 'app', 2);
  const [build, folders] = [await built(berth, 'app'), foldersOnDisk(berth)];
  await berth.stop(signal);
  if (signal === 'SIGTERM') expect(running()).toEqual([]);
  await berth.start();
  await poolHas(berth, 'app', 2);
  expect([await built(berth, 'app'), foldersOnDisk(berth)]).toEqual([build, folders]);
  await berth.call('create_workspace', { name: signal, template: 'app' });
  expect(folders).toContain(await idOf(signal));
  expect(await berth.sh('echo $KEY', { workspace: signal })).toBe('[masked:KEY]\n');
});

test('the budget is shared out, and a short pool says why', async () => {
  await berth.api('PUT', '/api/templates/:name', { name: 'big', pool: 5 });
  await poolHas(berth, 'big', 1);
  await poolHas(berth, 'app', 2);
  expect((await templateOf(berth, 'big')).problem).toContain('BERTH_POOL_COPIES');
  expect((await templateOf(berth, 'app')).problem).toBeNull();
});

test('a removed template takes its build and its pool with it', async () => {
  const count = foldersOnDisk(berth).length;
  await berth.api('DELETE', '/api/templates/:name', { name: 'big' });
  await expect.poll(() => foldersOnDisk(berth)).toHaveLength(count - 2);
});

test('a backup leaves builds and pools out, and the restored server makes them again', async () => {
  const target = ownBerth({ config });
  const backup = join(target.dir, 'backup');
  expect(await berth.cli('backup', backup)).toMatchObject({ exitCode: 0 });
  expect(await target.cli('restore', backup)).toMatchObject({ exitCode: 0 });
  expect(readdirSync(join(target.dataDir, 'workspaces')).filter((id) => id.startsWith('ws_'))).toHaveLength(7);
  await target.open();
  await poolHas(target, 'app', 2);
  expect((await templateOf(target, 'app')).goodBuild?.reason).toBe('lost');
});
