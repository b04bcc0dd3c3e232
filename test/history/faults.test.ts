import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, rmSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { beforeEach, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { checkpoint, checkpoints, MARK, scanners, storedBytes, treeOf, WIPE, writeMany } from './support.ts';

const berth = useBerth({ env: { BERTH_HISTORY_AUTOMATIC: 'false' } });
const store = join(berth.dataDir, 'history/default.db');
const cache = join(berth.dataDir, 'workspaces/default/state/history-cache');

async function killScanner() {
  for (const pid of scanners(berth)) process.kill(pid, 'SIGKILL');
  await berth.sh('true');
}

/** Starts a restore, and freezes the scanner once it has begun to write. */
async function frozenRestore(id: string) {
  const [pid] = scanners(berth);
  const begun = new Promise<void>((resolve) => {
    const watcher = watch(join(berth.files, 'many'), () => {
      process.kill(pid!, 'SIGSTOP');
      watcher.close();
      resolve();
    });
  });
  const reply = berth.attempt('restore_checkpoint', { id }).catch(() => undefined);
  await begun;
  return { pid: pid!, reply };
}

async function prepare() {
  writeMany(join(berth.files, 'many'), 3000);
  berth.write({ 'z-last': 'old' });
  const wanted = treeOf(berth.files);
  const id = await checkpoint(berth);
  await berth.sh('find many -type f -delete; echo new > z-last');
  const before = treeOf(berth.files);
  await checkpoint(berth);
  return { id, wanted, before };
}

beforeEach(async () => {
  await berth.sh(WIPE);
  berth.write({ [MARK]: berth.dir });
});

test('an acknowledged checkpoint survives SIGKILL', async () => {
  berth.write({ work: 'precious' });
  const id = await checkpoint(berth);
  await berth.restart('SIGKILL');
  await berth.sh(WIPE);
  await berth.call('restore_checkpoint', { id });
  expect(berth.read('work')).toBe('precious');
});

test('a restore whose scanner is killed says how to finish it or take it back, and both work', async () => {
  const { id, wanted, before } = await prepare();
  const { pid, reply } = await frozenRestore(id);
  process.kill(pid, 'SIGKILL');
  const { text } = (await reply)!;
  expect(text).toMatch(new RegExp(`stopped half-way.*Restoring ${id} again`));
  await berth.call('restore_checkpoint', { id });
  expect(treeOf(berth.files)).toEqual(wanted);
  await berth.call('restore_checkpoint', { id: /restoring (cp_\w+) takes it back/.exec(text)![1] });
  expect(treeOf(berth.files)).toEqual(before);
});

test('a restore whose server is killed can be run again', async () => {
  const { id, wanted } = await prepare();
  const { reply } = await frozenRestore(id);
  await berth.restart('SIGKILL');
  await reply;
  expect(berth.read('z-last')).toBe('new\n');
  expect((await checkpoints(berth))[0]).toMatchObject({ kind: 'undo', label: `Before restoring ${id}` });
  await berth.call('restore_checkpoint', { id });
  expect(treeOf(berth.files)).toEqual(wanted);
});

test('a file that another program changes during a restore is kept, and a changing call waits its turn', async () => {
  const { id } = await prepare();
  const { pid, reply } = await frozenRestore(id);
  berth.write({ 'z-last': 'NEW\n' });
  const counted = berth.sh('ls many | wc -l');
  process.kill(pid, 'SIGCONT');
  expect((await reply)!.text).toMatch(/except for 1 path:\n- z-last was changed by another program/);
  expect(berth.read('z-last')).toBe('NEW\n');
  expect(await counted).toBe('3000\n');
});

test('a checkpoint whose server is killed half-way spoils no other', async () => {
  berth.write({ early: 'early' });
  const early = await checkpoint(berth);
  for (let index = 0; index < 30; index++) berth.write({ [`data/${index}`]: randomBytes(2 ** 20) });
  const [wanted, size] = [treeOf(berth.files), await storedBytes(berth)];
  const taking = berth.attempt('create_checkpoint').catch(() => {});
  await expect.poll(() => storedBytes(berth), { interval: 1 }).toBeGreaterThan(size);
  await berth.restart('SIGKILL');
  await taking;
  const { undoId } = (await berth.call('restore_checkpoint', { id: early })).data;
  expect(existsSync(join(berth.files, 'data'))).toBe(false);
  await berth.call('restore_checkpoint', { id: undoId });
  expect(treeOf(berth.files)).toEqual(wanted);
});

test.each([
  ['is damaged', () => writeFileSync(cache, readFileSync(cache, 'latin1').replace('"mode":420', '"mode":511'))],
  ['is gone', () => rmSync(cache)],
  ['names content that the server lacks', () => rmSync(join(berth.dataDir, 'history'), { recursive: true })],
])('a checkpoint is whole when the cache %s', async (name, spoil) => {
  writeMany(join(berth.files, 'many'), 1100, (index) => `${name} ${index}`);
  rmSync(cache, { force: true });
  await checkpoint(berth);
  await expect.poll(() => existsSync(cache)).toBe(true);
  await killScanner();
  await berth.stop('SIGKILL');
  spoil();
  await berth.start();
  berth.write({ 'many/0.txt': 'changed' });
  const [wanted, id] = [treeOf(berth.files), await checkpoint(berth)];
  await berth.sh(WIPE);
  await berth.call('restore_checkpoint', { id });
  expect(treeOf(berth.files)).toEqual(wanted);
});

test('content that has rotted in the store is refused, not restored', async () => {
  berth.write({ file: 'will rot' });
  const id = await checkpoint(berth);
  berth.write({ file: 'current' });
  const database = new Sqlite(store);
  database.prepare('UPDATE chunks SET data = ? WHERE data = ?').run(Buffer.from('has rot.'), Buffer.from('will rot'));
  database.close();
  expect((await berth.fail('restore_checkpoint', { id })).message).toMatch(/damaged/);
  expect(berth.read('file')).toBe('current');
});
