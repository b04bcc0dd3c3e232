import { copyFileSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Fastify from 'fastify';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openDatabase } from '../../server/kernel/store/database.ts';
import { DatabaseSync } from '../../server/kernel/store/database-sync.ts';
import { withDatabase } from '../../server/kernel/store/with-database.ts';

/** A server whose every route stores a row, on a disk whose syncs end when the test says so. */
async function serve() {
  const dir = mkdtempSync(join(tmpdir(), 'berth-sync-'));
  const database = openDatabase(dir, [{ version: 1, sql: 'CREATE TABLE rows (n)' }]);
  const app = Fastify();
  new DatabaseSync(database, pino({ enabled: false })).serve(app);
  const store = async () => database.prepare('INSERT INTO rows VALUES (1)').run();
  app.post('/person', { config: { access: 'member' } }, store);
  app.post('/agent', { config: { access: 'agent' } }, store);
  const folder = await open(dir);
  const datasync = vi.spyOn(Object.getPrototypeOf(folder), 'datasync');
  await folder.close();
  onTestFinished(async () => {
    datasync.mockRestore();
    await app.close();
    database.close();
    rmSync(dir, { recursive: true });
  });
  return { dir, database, datasync, post: (url: string) => app.inject({ method: 'POST', url }) };
}

test("a person's change is answered once it is on the disk, and calls go on meanwhile", async () => {
  const { datasync, post } = await serve();
  let finish = () => {};
  datasync.mockReturnValue(new Promise<void>((resolve) => (finish = resolve)));
  const answered = vi.fn();
  const change = post('/person').then(answered);
  await vi.waitFor(() => expect(datasync).toHaveBeenCalled());
  expect((await post('/agent')).statusCode).toBe(200);
  expect(answered).not.toHaveBeenCalled();
  finish();
  await change;
  expect(answered).toHaveBeenCalledWith(expect.objectContaining({ statusCode: 200 }));
});

test('a change that the disk did not take is not reported as made', async () => {
  const { datasync, post } = await serve();
  datasync.mockRejectedValue(new Error('EIO'));
  expect((await post('/person')).statusCode).toBe(500);
});

test("what a call stores is synced unasked, and reaches the database's own file on an idle disk", async () => {
  const { dir, datasync, post } = await serve();
  datasync.mockResolvedValue(undefined);
  const copy = join(dir, 'without-its-log.db');
  await expect
    .poll(async () => {
      await post('/agent');
      copyFileSync(join(dir, 'berth.db'), copy);
      return withDatabase(copy, (database) => database.prepare('SELECT count(*) FROM rows').pluck().get());
    })
    .toBeGreaterThan(0);
  expect(datasync).toHaveBeenCalled();
});

test('the log starts afresh once it is emptied, so that no write waits for the disk to read an old page', async () => {
  const { dir, database, post } = await serve();
  const logBytes = () => statSync(join(dir, 'berth.db-wal')).size;
  database.exec('INSERT INTO rows VALUES (zeroblob(1000000))');
  expect(logBytes()).toBeGreaterThan(1_000_000);
  database.pragma('wal_checkpoint(PASSIVE)');
  await post('/agent');
  expect(logBytes()).toBeLessThan(20_000);
});
