import { randomBytes } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { checkpoints, storedBytes, writeMany } from './support.ts';

const MB = 2 ** 20;
const berth = useBerth({ env: { BERTH_HISTORY_MB: '10', BERTH_HISTORY_BURST_SECONDS: '600' } });
const folderOf = async (workspace: string) => {
  const { id } = await berth.api('GET', '/api/workspaces/:workspace', { workspace });
  return join(berth.dataDir, 'workspaces', id, 'files');
};
const marked = async (workspace?: string) =>
  (await checkpoints(berth, workspace)).filter((it) => it.beforeMassDeletion);
const random = (bytes: number) => () => randomBytes(bytes) as never;

/** A build of 60 files, which is then removed. Each `rm -rf` waits for a checkpoint. */
async function churn(workspace: string, folder: string, bytes: number) {
  writeMany(join(await folderOf(workspace), folder), 60, random(Math.round(bytes / 60)));
  for (let time = 0; time < 2; time++)
    expect(
      (await berth.call('run_terminal_command', { command: `rm -rf ${folder}`, workspace })).data.notices,
    ).toBeUndefined();
}

test('repeated builds age out, and a deletion elsewhere stays', async () => {
  await churn('default', 'src', 6000);
  const [precious] = await marked();
  for (let round = 0; round < 12; round++) await churn('default', 'dist', MB);
  expect(await marked()).toHaveLength(3);
  expect(await storedBytes(berth)).toBeLessThan(8.5 * MB);
  await berth.call('restore_checkpoint', { id: precious.id });
  expect(await berth.sh('ls src | wc -l')).toBe('60\n');
});

test('builds in ever new folders give way when room is short, oldest first', async () => {
  await berth.call('create_workspace', { name: 'builds' });
  for (let round = 0; round < 8; round++) await churn('builds', `build-${round}`, 1.5 * MB);
  expect(await storedBytes(berth, 'builds')).toBeLessThan(8.5 * MB);
  await berth.call('restore_checkpoint', { id: (await marked('builds'))[0].id, workspace: 'builds' });
  expect(await berth.sh('ls', { workspace: 'builds' })).toBe('build-7\n');
});

test("a fork that fills its history takes neither its parent's room nor its checkpoints", async () => {
  await berth.call('create_workspace', { name: 'parent' });
  await churn('parent', 'old', MB);
  await berth.call('create_workspace', { name: 'fork', from_workspace: 'parent' });
  const before = (await checkpoints(berth, 'parent')).map(({ id }) => id);
  writeMany(join(await folderOf('fork'), 'a'), 9, random(MB));
  await berth.call('create_checkpoint', { workspace: 'fork' });
  writeMany(join(await folderOf('fork'), 'b'), 2, random(MB));
  expect((await berth.fail('create_checkpoint', { workspace: 'fork' })).code).toBe('E_NO_SPACE');

  writeMany(join(await folderOf('parent'), 'c'), 5, random(MB));
  await berth.call('create_checkpoint', { workspace: 'parent' });
  expect((await checkpoints(berth, 'parent')).map(({ id }) => id)).toEqual(expect.arrayContaining(before));
});

test('a full store restores, the restore can be undone, and repeating it takes no more room', async () => {
  const workspace = 'full';
  await berth.call('create_workspace', { name: workspace });
  const files = await folderOf(workspace);
  writeMany(join(files, 'kept'), 9, random(MB));
  const { id } = (await berth.call('create_checkpoint', { workspace })).data;
  let undoId = '';
  for (let round = 0; round < 3; round++) {
    rmSync(join(files, 'kept'), { recursive: true });
    writeMany(join(files, 'new'), 12, random(MB));
    expect((await berth.fail('create_checkpoint', { workspace })).code).toBe('E_NO_SPACE');
    ({ undoId } = (await berth.call('restore_checkpoint', { id, workspace })).data);
    expect([existsSync(join(files, 'kept/8.txt')), existsSync(join(files, 'new'))]).toEqual([true, false]);
    await berth.call('create_checkpoint', { workspace });
    expect(await storedBytes(berth, workspace)).toBeLessThan(22 * MB);
  }
  await berth.call('restore_checkpoint', { id: undoId, workspace });
  expect(await berth.sh('ls; cat new/* | wc -c', { workspace })).toBe(`new\n${12 * MB}\n`);
});

test('a store of the first format opens whole, and its content counts against the limit', async () => {
  berth.write({ note: 'from the first format' });
  const { id } = (await berth.call('create_checkpoint')).data;
  await berth.stop();
  const store = new Sqlite(join(berth.dataDir, 'history/default.db'));
  const ids = store.prepare('SELECT id FROM checkpoints ORDER BY position DESC').pluck().all();
  store.exec(`DROP TABLE usage; ALTER TABLE checkpoints DROP COLUMN deletion_place;
    ALTER TABLE checkpoints DROP COLUMN home_root; ALTER TABLE checkpoints DROP COLUMN whole_root;
    ALTER TABLE last_scans DROP COLUMN home_root;
    ALTER TABLE upkeep ADD COLUMN bytes_after_sweep INTEGER NOT NULL DEFAULT 0; PRAGMA user_version = 1`);
  store.close();
  await berth.start();
  expect((await checkpoints(berth)).map((each) => each.id)).toEqual(ids);
  writeMany(join(berth.files, 'more'), 8, random(MB));
  expect((await berth.fail('create_checkpoint')).code).toBe('E_NO_SPACE');
  rmSync(join(berth.files, 'note'));
  await berth.call('restore_checkpoint', { id });
  expect(berth.read('note')).toBe('from the first format');
});
