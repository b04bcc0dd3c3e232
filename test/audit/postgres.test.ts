import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect } from 'vitest';
import { type Berth, ownBerth } from '../support/berth.ts';
import { needs } from '../support/programs.ts';
import { POSTGRES, Postgres } from './postgres-server.ts';

const test = needs(POSTGRES);
const postgres = new Postgres();
afterAll(() => postgres.dispose());

async function serverOn(database: string, env = {}) {
  await postgres.start();
  await postgres.query('postgres', `CREATE DATABASE ${database}`);
  return ownBerth({ env: { BERTH_AUDIT_DATABASE_URL: postgres.urlOf(database), ...env } }).open();
}

const folderOf = (berth: Berth) => join(berth.dataDir, 'audit');
const localLines = (berth: Berth) =>
  readdirSync(folderOf(berth))
    .sort()
    .flatMap((name) => readFileSync(join(folderOf(berth), name), 'utf8').split('\n'))
    .filter(Boolean);
const copiedLines = async (database: string) =>
  (await postgres.query(database, 'SELECT line FROM berth_audit ORDER BY time, seq')).map(({ line }) => line);
const caughtUp = (berth: Berth, database: string) =>
  expect
    .poll(async () => (await copiedLines(database)).join('\n') === localLines(berth).join('\n'), { interval: 200 })
    .toBe(true);
const finding = async (berth: Berth) =>
  (await berth.api('POST', '/api/doctor')).findings.find(({ name }: any) => name === 'audit copy');

test('every entry arrives exactly, whatever an agent puts in it, in a table that other roles cannot read', async () => {
  const berth = await serverOn('exact');
  const path = "'); DROP TABLE berth_audit; -- \0 \ud800 \\u0000 😀";
  await berth.attempt('read_text_file', { path });
  await berth.attempt('no\0tool', { 'k\0': 1 });
  await caughtUp(berth, 'exact');
  expect(
    await postgres.query(
      'exact',
      "SELECT member, entry->'input'->>'path' AS path FROM berth_audit WHERE tool = 'read_text_file'",
    ),
  ).toEqual([{ member: 'owner', path: path.replace('\0', '\uFFFD').replace('\ud800', '\uFFFD') }]);
  expect(await finding(berth)).toMatchObject({ status: 'ok' });

  await postgres.query('exact', 'CREATE ROLE anon; GRANT ALL ON berth_audit TO anon');
  const client = await postgres.connect('exact');
  await client.query('SET ROLE anon');
  expect((await client.query('SELECT * FROM berth_audit').finally(() => client.end())).rows).toEqual([]);
});

test('an outage blocks no call and loses no entry, across new files and a crash of the server', async () => {
  const berth = await serverOn('outage', { BERTH_AUDIT_KEEP_MB: '16' });
  await berth.call('list_checkpoints');
  await caughtUp(berth, 'outage');
  await postgres.stop();
  const long = { path: 'folder', ignore: Array.from({ length: 20 }, () => '語'.repeat(200)) };
  berth.write({ 'folder/file': '' });
  while (readdirSync(folderOf(berth)).length < 2) await berth.call('list_files', long);
  const outage = await finding(berth);
  expect(outage).toMatchObject({ status: 'failed', detail: expect.stringContaining('ECONNREFUSED') });
  expect(JSON.stringify(outage) + berth.output).not.toMatch(/p(@|%40)ss/);
  await berth.restart();
  await berth.call('list_checkpoints');
  await postgres.start();
  await caughtUp(berth, 'outage');
});

test('a database that hangs holds up neither calls nor a stop', async () => {
  const berth = await serverOn('hanging');
  await berth.call('list_checkpoints');
  await caughtUp(berth, 'hanging');
  const locker = await postgres.connect('hanging');
  await locker.query('BEGIN; LOCK TABLE berth_audit');
  await berth.call('list_checkpoints');
  await expect.poll(() => postgres.query('hanging', 'SELECT 1 FROM pg_locks WHERE NOT granted')).toHaveLength(1);
  await berth.call('list_checkpoints');
  await berth.stop();
  await locker.end();
  await berth.start();
  await caughtUp(berth, 'hanging');
});

test('after a restore from a backup, both histories are kept', async () => {
  const berth = await serverOn('restored');
  const backup = join(berth.dir, 'backup');
  await berth.call('list_checkpoints');
  cpSync(folderOf(berth), backup, { recursive: true });
  for (let count = 0; count < 5; count++) await berth.call('list_workspaces');
  await berth.stop();
  const before = localLines(berth);
  expect(await copiedLines('restored')).toEqual(before);
  rmSync(folderOf(berth), { recursive: true });
  cpSync(backup, folderOf(berth), { recursive: true });
  await berth.start();
  await berth.call('list_checkpoints');
  await expect.poll(() => copiedLines('restored')).toEqual([...new Set([...before, ...localLines(berth)])]);
});

test('a wrong password starts the server all the same, and a wrong address does not', async () => {
  await postgres.start();
  const berth = await ownBerth({
    env: { BERTH_AUDIT_DATABASE_URL: postgres.urlOf('postgres', 'admin', 'wrong') },
  }).open();
  expect(await finding(berth)).toMatchObject({
    status: 'failed',
    detail: expect.stringContaining('password authentication failed'),
  });
  const mistyped = ownBerth({ env: { BERTH_AUDIT_DATABASE_URL: 'postgres://admin:pa#ss@127.0.0.1/postgres' } });
  await expect(mistyped.start()).rejects.toThrow(/BERTH_AUDIT_DATABASE_URL: expected postgres:.*%23/);
});
