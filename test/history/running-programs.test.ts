import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { BerthError } from '../../sandbox-image/protocol/errors.ts';
import { Holders } from '../../server/features/history/holders.ts';
import { isGitLock } from '../../server/features/history/store/git-locks.ts';
import { POSTGRES } from '../audit/postgres-server.ts';
import { useBerth } from '../support/berth.ts';
import { needs } from '../support/programs.ts';
import { checkpoint, treeOf, WIPE } from './support.ts';

const berth = useBerth({ env: { BERTH_HISTORY_AUTOMATIC: 'false' } });
const restore = (id: string, more = {}) => berth.call('restore_checkpoint', { id, ...more });
const start = async (command: string, wait_for = 'ready') =>
  (await berth.call('start_background_process', { command, wait_for, wait_ms: 40_000 })).data.id;
const statusOf = async (id: string) => (await berth.call('read_process_output', { id })).data.status;

/** A Python that runs each line that it is told. */
async function python(setUp: string) {
  const id = await start(`python3 -uc '${setUp}\nprint("ready")\nwhile True: exec(input()); print("done")'`);
  const tell = (line: string) => berth.call('write_process_input', { id, text: `${line}\n`, wait_for: 'done' });
  return { id, tell };
}

beforeEach(() => berth.sh(WIPE).then(() => {}));

needs('python3')('every write through mmap is checkpointed, also the last before its program ends', async () => {
  berth.write({ mapped: 'zero' });
  const { id, tell } = await python('import mmap, time; f = open("mapped", "r+b"); m = mmap.mmap(f.fileno(), 0)');
  // The sleep lets the timestamp become old enough for the scanner to trust it.
  await tell('m[:] = b"one."; time.sleep(0.1)');
  const first = await checkpoint(berth);
  await tell('m[:] = b"two."');
  const second = await checkpoint(berth);
  await tell('m[:] = b"last"');
  await berth.call('stop_background_process', { id });
  const third = await checkpoint(berth);
  for (const [saved, content] of Object.entries({ [first]: 'one.', [second]: 'two.', [third]: 'last' })) {
    await berth.sh('rm mapped');
    await restore(saved);
    expect(berth.read('mapped')).toBe(content);
  }
});

needs('python3')('a restore names the app that has SQLite open, and stop_processes then ends only that', async () => {
  const app = await python(`import sqlite3; db = sqlite3.connect("app.db", isolation_level=None)
db.executescript("pragma journal_mode = wal; create table t (n); insert into t values (1)")`);
  berth.write({ same: 'same', other: 'old' });
  const bystander = await start('exec 3< same; echo ready; sleep 600');
  const id = await checkpoint(berth);
  await app.tell('db.execute("insert into t values (2)")');
  berth.write({ other: 'new' });

  expect((await restore(id, { paths: ['other'], stop_processes: true })).data.heldBy).toEqual([]);
  expect(
    (await berth.fail('restore_checkpoint', { id, paths: ['app.db-wal', 'typo'], stop_processes: true })).code,
  ).toBe('E_NOT_FOUND');
  const { text, data } = await restore(id);
  expect(data.heldBy).toMatchObject([{ processId: app.id, program: 'python3', stopped: false }]);
  expect(text).toMatch(/Restore again with stop_processes:\n- python3 \(p_\w+, pid \d+\): .*app\.db-wal/);
  expect(await statusOf(app.id)).toBe('running');

  expect((await restore(id, { stop_processes: true })).data.heldBy).toMatchObject([
    { processId: app.id, stopped: true },
  ]);
  expect([await statusOf(app.id), await statusOf(bystander)]).toEqual(['exited', 'running']);
  const rows = `python3 -c 'import sqlite3; print(list(sqlite3.connect("app.db").execute("select n from t")))'`;
  expect(await berth.sh(rows)).toBe('[(1,)]\n');
  await berth.call('stop_background_process', { id: bystander });
});

needs(POSTGRES, 'bwrap')(
  'a Postgres that has left its command is named and stopped, and starts again with the old rows',
  async () => {
    const run = async (command: string) => {
      const path = `PATH=${dirname(POSTGRES)}:$PATH PGHOST=/tmp PGDATABASE=postgres; export PGHOST PGDATABASE`;
      const { id } = (
        await berth.call('start_background_process', { command: `${path}; ${command}; echo over`, wait_for: 'over\\n' })
      ).data;
      await expect.poll(() => statusOf(id), { timeout: 120_000 }).toBe('exited');
      return (await berth.call('read_process_output', { id })).data.output;
    };
    const serve = `pg_ctl -s -w -D db -l /tmp/pg.log -o "-h '' -k /tmp -F" start`;
    await run(`initdb -N --wal-segsize=1 db; ${serve}; psql -c 'create table t as select 1 n'`);
    const id = await checkpoint(berth);
    await run(`psql -c 'insert into t values (2)'`);
    expect((await restore(id)).data.heldBy).toMatchObject([{ program: 'postgres', stopped: false }]);
    const { data } = await restore(id, { stop_processes: true });
    expect(data).toMatchObject({ problemCount: 0, heldBy: [{ program: 'postgres', stopped: true }] });
    expect(await run(`${serve}; psql -Atc 'select n from t'; pg_ctl -s -D db stop`)).toMatch(/(^|anyway\n)1\nover\n$/);
  },
  300_000,
);

test('the command names holders and exits with 1, and what a stopped program wrote last can be had back', async () => {
  berth.write({ log: 'old\n' });
  const id = await checkpoint(berth);
  const holder = await start(
    `exec 3>> log; echo new >&3; trap 'echo bye > last; exit' TERM; echo ready; sleep 600 & wait`,
  );
  const warned = await berth.cli('checkpoint', 'restore', id);
  expect(warned).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(`--stop-processes:\n- .*${holder}.*: log`),
  });
  const stopped = await berth.cli('checkpoint', 'restore', id, '--stop-processes');
  expect(stopped).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('Stopped first') });
  expect(Object.keys(treeOf(berth.files))).toEqual(['', '/log']);
  await restore(/Restoring (cp_\w+) undoes/.exec(stopped.stdout)![1]!);
  expect(berth.read('last')).toBe('bye\n');
});

test('a token without the processes group cannot stop any by restoring', async () => {
  const id = await checkpoint(berth);
  const { secret } = await berth.api('POST', '/api/tokens', { name: 'narrow', scope: { groups: ['history'] } });
  const agent = await berth.connect(secret);
  expect((await agent.fail('restore_checkpoint', { id, stop_processes: true })).code).toBe('E_DENIED');
  await agent.call('restore_checkpoint', { id });
});

test("an older daemon's holders are unknown, which is no failure", async () => {
  const workspace: any = { call: () => Promise.reject(new BerthError('E_UNSUPPORTED', 'No such operation.')) };
  expect(await new Holders().find(workspace, async () => [])).toBeUndefined();
});

needs('git')('a checkpoint taken during a commit brings back no lock, by a restore or a fork', async () => {
  const git = 'git -c user.name=Test -c user.email=test@example.com';
  await berth.sh(`git init -q; echo 1 > yarn.lock; git add -A; ${git} commit -qm one; echo 2 > yarn.lock`);
  const editor = 'echo ready; until [ -e go ]; do sleep 0.05; done; echo two >';
  const committing = await start(`GIT_EDITOR='${editor}' ${git} commit -qa`);
  expect(existsSync(join(berth.files, '.git/index.lock'))).toBe(true);
  const id = await checkpoint(berth);
  berth.write({ go: '' });
  await expect.poll(() => statusOf(committing)).toBe('exited');
  await berth.sh('rm yarn.lock');
  await restore(id);
  await berth.call('create_workspace', { name: 'fork', from_checkpoint: id });
  for (const workspace of ['default', 'fork'])
    expect(await berth.sh(`${git} commit -qam again; git log --format=%s; cat yarn.lock`, { workspace })).toBe(
      'again\none\n2\n',
    );
});

test("git's locks are told from a project's lock files", () => {
  const locks = [
    '.git/HEAD.lock',
    'a/.git/refs/heads/x/y.lock',
    '.git/modules/m/index.lock',
    'bare.git/packed-refs.lock',
  ];
  const others = ['index.lock', 'app.git/yarn.lock', '.git/tree/Cargo.lock', '.git/index', 'refs/a.lock'];
  expect([...locks, ...others].filter(isGitLock)).toEqual(locks);
});

test('a sparse file comes back sparse, and byte for byte', async () => {
  await berth.sh(
    'truncate -s 30000001 disk; for at in 4095 524287 20000000; do printf ab | dd of=disk bs=1 seek=$at conv=notrunc status=none; done',
  );
  const [before, id] = [treeOf(berth.files), await checkpoint(berth)];
  await berth.sh('rm disk');
  await restore(id);
  expect(treeOf(berth.files)).toEqual(before);
  expect(statSync(join(berth.files, 'disk')).blocks * 512).toBeLessThan(100_000);
});
