import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { stopSandbox } from '../../server/runtimes/local/record.ts';
import { POSTGRES } from '../audit/postgres-server.ts';
import { button, sees, submit, useConsole } from '../console/support.ts';
import { share, Visitor } from '../previews/support.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { folderOf, isSandboxRunning, QUICK_POLL, statusOf, view } from '../workspaces/support.ts';

const SLOW_APP = `node -e "setTimeout(() => require('http').createServer((_, r) => r.end('hello')).listen(3000), 500)"`;
const PG = dirname(existsSync(POSTGRES) ? realpathSync(POSTGRES) : POSTGRES);
const SECRET = 'a-secret-of-the-service';
const COUNTING = 'echo run >> runs; echo up $GREETING; exec sleep 600';

const berth = useBerth({
  env: { ...QUICK_POLL, BERTH_QUOTA_WORKSPACES: '50', BERTH_HISTORY_AUTOMATIC: 'false' },
  config: {
    templates: {
      secretive: { secrets: ['API_KEY'] },
      sleepy: { idle_minutes: 0.02 },
      ordered: {
        setup: 'echo setup > order',
        services: {
          first: { command: 'sleep 0.5; echo first >> order; echo ready; exec sleep 600', wait_for: 'ready' },
          second: 'echo second >> order; echo ready; exec sleep 600',
        },
      },
      postgres: {
        env: { PGHOST: '/tmp', PGDATABASE: 'postgres', PGDATA: '/workspace/db' },
        setup: `${PG}/initdb -N --wal-segsize=1`,
        services: { db: { command: `${PG}/postgres -k /tmp -F`, wait_for: 'ready to accept' } },
      },
    },
  },
});
const web = useConsole(berth);
let owner: Person;
beforeAll(async () => {
  owner = await addPerson(berth, 'owner');
  await berth.cliWithInput(SECRET, 'secret', 'set', 'API_KEY');
});

async function create(workspace: string, args: object = {}) {
  const created = await berth.call('create_workspace', { name: workspace, ...args });
  const { id } = await view(berth, workspace);
  const list = async () => (await berth.call('list_background_processes', { workspace })).data.processes;
  return {
    id,
    workspace,
    created,
    list,
    sh: (command: string) => berth.sh(command, { workspace }),
    keep: (command: string, more: object = {}) =>
      berth.call('start_background_process', { workspace, command, keep: true, ...more }),
    running: async () => (await list()).filter(({ status }) => status === 'running'),
    stop: () => berth.api('POST', '/api/workspaces/:workspace/stop', { workspace }),
    /** Does not wake it. */
    read: (path: string) => readFileSync(join(folderOf(berth, id), 'files', path), 'utf8'),
    kill: () => stopSandbox(join(folderOf(berth, id), 'runtime')),
  };
}

test('a kept process comes back after a crash and a stop, with its id, variables and log, until it is stopped', async () => {
  const { workspace, keep, sh, running, stop, read } = await create('comeback');
  const { data, text } = await keep(COUNTING, { env: { GREETING: 'hi' }, wait_for: 'up' });
  expect(text).toContain('running, kept');
  await sh(`kill -9 ${data.pid}`);
  await expect.poll(running).toMatchObject([{ id: data.id, kept: { restarts: 1 } }]);
  await expect.poll(() => read('runs')).toBe('run\nrun\n');
  await stop();
  expect(await sh('wc -l < runs')).toBe('3\n');
  const log = await berth.call('read_process_output', { workspace, id: data.id });
  expect(log.data.output).toMatch(/^up hi\n(\n\[Started again at \S+\]\nup hi\n){2}$/);

  expect((await berth.call('stop_background_process', { workspace, id: data.id })).text).toContain('no longer kept');
  await stop();
  expect(await running()).toEqual([]);
  expect(read('runs')).toBe('run\nrun\nrun\n');
});

test('what fails at once is not kept, and keeping a name again replaces it, also twice at once', async () => {
  const { keep, running, stop, list } = await create('replaced');
  expect((await keep('no-such-program', { wait_ms: 20_000 })).text).toContain('so it is not kept');
  await Promise.all(['1', '2'].map((each) => keep(`echo up; exec sleep 60${each}`, { name: 'web' })));
  await keep('echo up; exec sleep 603', { name: 'web' });
  expect(await running()).toMatchObject([{ command: 'echo up; exec sleep 603' }]);
  await stop();
  expect((await list()).filter(({ kept }) => kept)).toMatchObject([{ command: 'echo up; exec sleep 603' }]);
});

test('a command that leaves its server running is started again only when that ends', async () => {
  const { keep, sh, read, list } = await create('forking');
  await keep('sleep 600 & echo $! >> pids', { wait_ms: 20_000 });
  expect(await list()).toMatchObject([{ status: 'exited', childrenRunning: true, kept: { restarts: 0 } }]);
  await sh('kill $(cat pids)');
  await expect.poll(() => read('pids')).toMatch(/^\d+\n\d+\n$/);
});

test('a service that keeps crashing backs off, says why, and is shown so', async () => {
  const { workspace, keep, sh, list } = await create('crashing');
  await sh('mkdir app');
  const { data } = await keep('echo up; exec sleep 600', { cwd: 'app', name: 'app' });
  await sh(`rmdir app; kill ${data.pid}`);
  await expect.poll(list).toMatchObject([{ command: 'echo up; exec sleep 600', kept: { isFailing: true } }]);
  const { text } = await berth.call('read_process_output', { workspace, id: 'app' });
  expect(text).toMatch(/app does not exist.*kept, and keeps crashing/s);
  const starts = Array.from(text.matchAll(/Started again at (\S+)\]/g), ([, at]) => Date.parse(at!));
  expect(starts[2]! - starts[1]!).toBeGreaterThanOrEqual(990);
  const info = async () => (await berth.call('workspace_info', { workspace })).text;
  await expect.poll(info).toContain(`services: app (${data.id}, keeps crashing)`);
  await berth.call('stop_background_process', { workspace, id: 'app' });
  expect(await info()).not.toContain('services:');
});

needs('bwrap')('a service lets its workspace sleep, and a request to its preview wakes both', async () => {
  const { id, workspace, keep } = await create('shown', { template: 'sleepy' });
  await keep(SLOW_APP, { wait_for_port: 3000 });
  const visitor = await new Visitor(berth, (await share(berth.agent, 3000, { workspace })).url).enter();
  await expect.poll(() => statusOf(berth, workspace)).toBe('stopped');
  expect(isSandboxRunning(berth, id)).toBe(false);
  expect(await visitor.send('/')).toMatchObject({ status: 200, text: 'hello' });
});

test("a template's services start in order after set-up, and a fork has them and its parent's kept ones", async () => {
  const { workspace, created, read, keep, stop, running } = await create('stack', { template: 'ordered' });
  expect(created.text).toMatch(/kept running: first \(p_\w+\), second/);
  await expect.poll(() => read('order')).toBe('setup\nfirst\nsecond\n');
  await keep(COUNTING, { name: 'third' });
  const fork = await create('stack-fork', { from_workspace: workspace });
  expect((await fork.running()).map(({ name }) => name)).toEqual(['first', 'second', 'third']);

  await berth.call('stop_background_process', { workspace, id: 'second' });
  await keep('echo up; exec sleep 600', { name: 'fourth' });
  expect((await running()).map(({ name }) => name)).toEqual(['first', 'third', 'fourth']);
  await stop();
  expect(await running()).toHaveLength(4);
});

needs(POSTGRES, 'bwrap')(
  'Postgres answers the first command after a stop, a crash and a restore',
  async () => {
    const { workspace, sh, stop, kill } = await create('database', { template: 'postgres' });
    const sql = (query: string) => sh(`${PG}/psql -Atc '${query}'`);
    await sql('create table t as select 1 n');
    await stop();
    expect(await sql('select n from t')).toBe('1\n');
    const log = async () => (await berth.call('read_process_output', { workspace, id: 'db' })).text;
    expect(await log()).not.toContain('automatic recovery');
    await kill();
    await expect.poll(log).toContain('automatic recovery');

    const { id } = (await berth.call('create_checkpoint', { workspace })).data;
    await sql('insert into t values (2)');
    const { data, text } = await berth.call('restore_checkpoint', { workspace, id });
    expect(data).toMatchObject({ problemCount: 0, heldBy: [], restarted: ['db'] });
    expect(text).toContain('Services stopped for it and started again: db.');
    expect(await sql('select n from t')).toBe('1\n');
    await berth.call('restore_checkpoint', { workspace, id: data.undoId });
    expect(await sql('select n from t')).toBe('1\n2\n');
    await stop();
  },
  180_000,
);

needs('chromium')('the console shows services, also of a stopped workspace, and stops one for good', async () => {
  const { workspace, keep, stop, sh, running } = await create('watched');
  await keep('echo up; until [ -e broken ]; do sleep 0.1; done; exit 3', { name: 'worker' });
  await stop();
  const page = await web.open(owner, `/workspaces/${workspace}/processes`);
  await sees(page, 'These services start with it: worker.');
  await sh('touch broken');
  await sees(page, 'Keeps crashing');
  await sees(page, /Restarted \d+ times/);
  await button(page, 'Stop').last().click();
  await submit(page, 'Stop');
  await sh('rm broken');
  await stop();
  expect(await running()).toEqual([]);
});

test("a revoked agent's kept processes end and stay down, also in a fork, and the others go on", async () => {
  const { workspace, keep, running, stop } = await create('revoked');
  const { id, secret } = await berth.api('POST', '/api/tokens', { name: 'leaked' });
  const agent = await berth.connect(secret);
  await agent.call('start_background_process', { workspace, command: COUNTING, name: 'planted', keep: true });
  const { pid } = (await keep(COUNTING, { name: 'own' })).data;
  const fork = await create('revoked-fork', { from_workspace: workspace });
  await fork.stop();
  await berth.cli('token', 'revoke', id);
  await expect.poll(running).toMatchObject([{ name: 'own', pid }]);
  await stop();
  for (const each of [running, fork.running]) expect(await each()).toMatchObject([{ name: 'own' }]);
});

test('a service gets its secrets in every run, and its log hides them', async () => {
  const { workspace, keep, stop, read } = await create('secretive', { template: 'secretive' });
  await keep('echo "key $API_KEY" | tee -a keys; exec sleep 600', { name: 'user', wait_for: 'key' });
  await stop();
  const { text } = await berth.call('read_process_output', { workspace, id: 'user' });
  await expect.poll(() => read('keys')).toBe(`key ${SECRET}\n`.repeat(2));
  expect(text.match(/^key .*API_KEY/gm)).toHaveLength(2);
  expect(text).not.toContain(SECRET);
});

needs('chromium')('an owner gives a template its services in the console', async () => {
  const page = await web.open(owner, '/settings/templates');
  await button(page, 'New template').first().click();
  await page.getByRole('textbox', { name: 'Name' }).fill('made');
  await page.getByLabel('Services').fill(' web : echo a:b; exec sleep 600\n');
  await page.getByLabel('Prepare it ahead of time').uncheck();
  await submit(page, 'Save');
  const { running } = await create('made', { template: 'made' });
  expect(await running()).toMatchObject([{ name: 'web', command: 'echo a:b; exec sleep 600' }]);
});

test('services outlast the server, and after a reboot those that ran come back unasked', async () => {
  const [awake, asleep] = [await create('awake'), await create('asleep')];
  const { data } = await awake.keep(COUNTING, { env: { PASSWORD: 'a-password-in-a-variable' } });
  await asleep.keep(COUNTING);
  await asleep.stop();
  await berth.restart('SIGTERM');
  expect(await awake.running()).toMatchObject([{ pid: data.pid, kept: { restarts: 0 } }]);

  await berth.stop('SIGKILL');
  await awake.kill();
  await berth.start();
  await expect.poll(() => awake.read('runs')).toBe('run\nrun\n');
  await awake.kill();
  await expect.poll(() => awake.read('runs')).toBe('run\nrun\nrun\n');
  expect(isSandboxRunning(berth, asleep.id)).toBe(false);
  for (const file of ['berth.db', 'berth.db-wal'])
    expect(readFileSync(join(berth.dataDir, file), 'latin1')).not.toContain('a-password-in-a-variable');
});
