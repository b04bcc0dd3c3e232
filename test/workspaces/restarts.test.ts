import { spawnSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { MIGRATIONS } from '../../server/app/features.ts';
import { openDatabase } from '../../server/kernel/store/database.ts';
import type { Bundle } from '../../server/runtimes/bundle.ts';
import type { PlacedSpec } from '../../server/runtimes/folders/layout.ts';
import { bareLauncher } from '../../server/runtimes/local/launcher.ts';
import { type Berth, ownBerth } from '../support/berth.ts';
import { deletedOnes, folderOf, foldersOnDisk, isSandboxRunning, QUICK_POLL, statusOf, view } from './support.ts';

const create = async (berth: Berth, name: string, args: object = {}) =>
  (await berth.api('POST', '/api/workspaces', { name, ...args })).id as string;

/** Leaves the records as a crash, or the passing of time, would. */
async function restartAfter(berth: Berth, sql: string) {
  await berth.stop('SIGKILL');
  openDatabase(berth.dataDir, MIGRATIONS).exec(sql).close();
  await berth.start();
}

test('a crash during set-up leaves no sandbox, no files and a free name', async () => {
  const berth = await ownBerth({ config: { templates: { endless: { setup: 'touch begun; sleep 600' } } } }).open();
  create(berth, 'torn', { template: 'endless' }).catch(() => {});
  await expect.poll(() => statusOf(berth, 'torn')).toBe('creating');
  const { id } = await view(berth, 'torn');
  await expect.poll(() => existsSync(join(folderOf(berth, id), 'files/begun'))).toBe(true);
  await berth.restart();
  await expect.poll(() => foldersOnDisk(berth)).toEqual([]);
  await berth.call('create_workspace', { name: 'torn' });
});

test('a daemon whose server dies before recording it never starts', async () => {
  const folders = { files: '/', home: '/', state: '/' };
  const { command, env } = await bareLauncher({ dir: '/no-bundle' } as Bundle).daemon({ folders } as PlacedSpec);
  const stderrAfter = (input: string) =>
    spawnSync(command[0]!, command.slice(1), { env, input, encoding: 'utf8' }).stderr;
  expect(stderrAfter('')).toBe('');
  expect(stderrAfter('\n')).toContain('/no-bundle/berthd');
});

test('a start finishes a deletion and a purge that a crash cut short, and expires what came due', async () => {
  const berth = await ownBerth().open();
  const [deleting, purging, due] = [
    await create(berth, 'deleting'),
    await create(berth, 'purging'),
    await create(berth, 'due'),
  ];
  await berth.sh('echo kept > a.txt; sleep 600 &', { workspace: 'deleting' });
  rmSync(join(folderOf(berth, purging), 'home'), { recursive: true });
  await restartAfter(
    berth,
    `UPDATE workspaces SET state = 'deleted', deleted_at = ${Date.now()} WHERE name = 'deleting';
     UPDATE workspaces SET state = 'purging' WHERE name = 'purging';
     UPDATE workspaces SET expires_at = 1 WHERE name = 'due';`,
  );
  await expect.poll(() => foldersOnDisk(berth).sort()).toEqual([deleting, due].sort());
  await expect.poll(() => [deleting, due].some((id) => isSandboxRunning(berth, id))).toBe(false);
  expect((await deletedOnes(berth)).map(({ status }: any) => status)).toEqual(['expired', 'deleted']);
  await berth.api('POST', '/api/deleted-workspaces/:workspace/recover', { workspace: 'deleting' });
  expect(await berth.sh('cat a.txt', { workspace: 'deleting' })).toBe('kept\n');
});

test('killed at arbitrary moments of creates and deletes, records, folders and sandboxes come to agree', async () => {
  const berth = await ownBerth({ env: QUICK_POLL }).open();
  const acknowledged: string[] = [];
  for (const afterMs of [15, 80, 250, 600]) {
    const name = `round-${afterMs}`;
    const { agent } = berth;
    const work = (async () => {
      await agent.call('create_workspace', { name });
      acknowledged.push(name);
      await agent.call('delete_workspace', { name });
    })().catch(() => {});
    await delay(afterMs);
    await berth.stop('SIGKILL');
    await work;
    await berth.start();
  }
  const live = (await berth.api('GET', '/api/workspaces')).workspaces.filter(({ kind }: any) => kind === 'disposable');
  const deleted = await deletedOnes(berth);
  const recorded = [...live, ...deleted].map(({ id }) => id).sort();
  expect([...live, ...deleted].map(({ name }) => name)).toEqual(expect.arrayContaining(acknowledged));
  await expect.poll(() => foldersOnDisk(berth).sort()).toEqual(recorded);
  await expect.poll(() => deleted.some(({ id }: any) => isSandboxRunning(berth, id))).toBe(false);
  for (const { name } of live) await berth.call('list_files', { workspace: name });
});

test('workspaces follow the configuration: a changed template applies, and a dropped origin loses nothing', async () => {
  const templates = { changed: { env: { STAGE: 'old' } }, dropped: { env: { STAGE: 'last' }, network: 'none' } };
  const berth = await ownBerth({ config: { templates, workspaces: { retired: {} } } }).open();
  await create(berth, 'first', { template: 'changed' });
  await create(berth, 'second', { template: 'dropped' });
  await berth.sh('echo kept > a.txt; sleep 600 &', { workspace: 'retired' });
  const { data } = await berth.call('start_background_process', { workspace: 'second', command: 'sleep 600' });
  berth.configure({ templates: { changed: { env: { STAGE: 'new' } } } });
  await restartAfter(
    berth,
    `UPDATE workspaces SET created_at = 0, expires_at = ${Date.now() + 540_000} WHERE name = 'first'`,
  );

  const { text } = await berth.call('run_terminal_command', { workspace: 'first', command: 'echo $STAGE' });
  expect(text).toMatch(/^new\n.*This workspace expires at/s);
  expect(await berth.sh('echo $STAGE', { workspace: 'second' })).toBe('last\n');
  expect((await view(berth, 'second')).network).toBe('none');
  expect((await berth.call('read_process_output', { workspace: 'second', id: data.id })).data.status).toBe('running');
  await expect.poll(() => isSandboxRunning(berth, 'retired')).toBe(false);
  expect(existsSync(join(folderOf(berth, 'retired'), 'files/a.txt'))).toBe(true);

  berth.configure({ workspaces: { first: {} } });
  await expect(berth.restart()).rejects.toThrow('a disposable one has that name');
});
