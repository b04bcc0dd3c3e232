import { randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { checkpoint, checkpoints, storedBytes } from './support.ts';

const berth = useBerth({
  env: { BERTH_HISTORY_AUTOMATIC: 'false', BERTH_RECOVERY_DAYS: '0', BERTH_WORKSPACE_POLL_SECONDS: '0.2' },
});
const MB = 2 ** 20;

test('a fork has the files of now or of a checkpoint, shares their storage, and has a history of its own', async () => {
  berth.write({ data: randomBytes(MB), note: 'then' });
  const id = await checkpoint(berth);
  berth.write({ note: 'now' });
  await berth.call('create_workspace', { name: 'now', from_workspace: 'default' });
  await berth.call('create_workspace', { name: 'then', from_checkpoint: id });
  const sum = await berth.sh('sha256sum data');
  for (const workspace of ['now', 'then'])
    expect(await berth.sh('sha256sum data; cat note', { workspace })).toBe(sum + workspace);

  const own = (await berth.call('create_checkpoint', { workspace: 'now' })).data.id;
  expect(await storedBytes(berth, 'now')).toBeLessThan(1.2 * MB);
  expect(readdirSync(join(berth.dataDir, 'history')).filter((name) => name.endsWith('.db'))).toEqual(['default.db']);
  expect((await checkpoints(berth, 'now')).map(({ kind }) => kind)).toEqual(['manual', 'origin']);
  expect((await berth.fail('restore_checkpoint', { id: own, workspace: 'default' })).code).toBe('E_NOT_FOUND');
  expect((await berth.fail('show_changes', { since: id, workspace: 'now' })).code).toBe('E_NOT_FOUND');
});

test("a fork's history outlives its source, and the store goes with the last of them", async () => {
  const stores = () => readdirSync(join(berth.dataDir, 'history')).filter((name) => name.startsWith('ws_'));
  await berth.call('create_workspace', { name: 'source' });
  await berth.sh(`head -c ${MB} /dev/urandom > shared`, { workspace: 'source' });
  await berth.call('create_workspace', { name: 'fork', from_workspace: 'source' });
  await berth.sh(`head -c ${2 * MB} /dev/urandom > own`, { workspace: 'source' });
  await berth.call('create_checkpoint', { workspace: 'source' });
  expect(await storedBytes(berth, 'fork')).toBeGreaterThan(3 * MB);

  await berth.call('delete_workspace', { name: 'source' });
  await expect.poll(() => storedBytes(berth, 'fork')).toBeLessThan(1.2 * MB);
  await berth.sh('rm shared', { workspace: 'fork' });
  await berth.call('restore_checkpoint', { id: (await checkpoints(berth, 'fork'))[0].id, workspace: 'fork' });
  expect(await berth.sh('wc -c < shared', { workspace: 'fork' })).toBe(`${MB}\n`);

  expect(stores()).not.toEqual([]);
  await berth.call('delete_workspace', { name: 'fork' });
  await expect.poll(stores).toEqual([]);
});
