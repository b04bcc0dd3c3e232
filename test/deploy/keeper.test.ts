import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { json, text } from 'node:stream/consumers';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { SandboxSpec } from '../../server/kernel/workspaces/runtime.ts';
import { keeperRuntime } from '../../server/runtimes/docker/keeper/remote-runtime.ts';
import { MAIN } from '../support/paths.ts';
import { shippedServices } from './edge.ts';
import { StandInEngine } from './stand-in-engine.ts';

// The real keeper, on an engine that only records. The engine suite tries the same from a real server's container.

const CONFIG = `
images: ['node:*']
workspaces:
  site: { dir: /projects/site }
  inner: { dir: /projects/site/inner }
  shared: { dir: /shared/folder }
  open: { network: full, limits: { memory_mb: 8192 } }
`;
const PLAIN: SandboxSpec = { id: 'ws_1', network: 'loopback', limits: { memoryMb: 512, cpus: 1, pids: 200 } };

const host = realpathSync(mkdtempSync(join(tmpdir(), 'berth-keeper-')));
const [checkout, data, canary, socket] = ['checkout', 'data', 'canary', 'keeper.sock'].map((name) =>
  join(host, name),
) as [string, string, string, string];
const engine = new StandInEngine();
const mount = (Source: string, Destination: string, RW: boolean) => ({ Source, Destination, RW });
const service = (name: string) => ({
  'com.docker.compose.project': 'ours',
  'com.docker.compose.service': name,
  'com.docker.compose.oneoff': 'False',
});
const serverMounts = () => [
  mount(checkout, checkout, false),
  mount(data, data, true),
  mount(`${data}/workspaces`, `${data}/workspaces`, false),
  mount(`${data}/daemon`, `${data}/daemon`, false),
  mount('/host/projects', '/projects', false),
  mount('/host/shared', '/shared', true),
  mount(host, '/everything', false),
];
const server = engine.add('server', service('server'));
engine.add('keeper', service('keeper'), { Mounts: [mount(checkout, checkout, false), mount(data, data, true)] });

let keeper: ChildProcess;
/** As a server that has just started. */
const runtime = (installation = 'abc') => keeperRuntime(socket, installation, data);
const configure = (config: string) => writeFileSync(join(checkout, 'config/berth.yaml'), config);
const workspaceContainers = () => engine.created.filter(({ Labels }) => Labels['berth.workspace']);
const sources = ({ HostConfig }: any): string[] => HostConfig.Mounts.map(({ Source }: any) => Source);

beforeAll(async () => {
  for (const folder of [join(checkout, 'config'), join(data, 'workspaces'), canary])
    mkdirSync(folder, { recursive: true });
  await engine.listen(join(host, 'engine.sock'));
  const env = {
    PROJECT: 'ours',
    BERTH_DATA_DIR: data,
    BERTH_KEEPER_SOCKET: socket,
    DOCKER_HOST: `unix://${host}/engine.sock`,
  };
  keeper = spawn(process.execPath, [MAIN, 'keeper'], {
    cwd: checkout,
    env,
    stdio: 'ignore',
  });
  await vi.waitUntil(() => existsSync(socket), { timeout: 110_000 });
});

beforeEach(() => {
  configure(CONFIG);
  server.Config.Env = [`BERTH_DATA_DIR=${data}`, 'BERTH_RUNTIME=docker'];
  server.Mounts = serverMounts();
  engine.created.length = engine.changes.length = 0;
  engine.containers.length = 2;
  engine.jobOutput = '';
});

afterAll(() => {
  keeper.kill('SIGKILL');
  engine.close();
  rmSync(host, { recursive: true });
});

test('compose.yaml gives the socket to the keeper alone, and the server nothing that the keeper goes by', () => {
  const services = shippedServices();
  const holders = Object.keys(services).filter((name) => JSON.stringify(services[name]).includes('docker.sock'));
  expect(holders).toEqual(['keeper']);
  expect(services.keeper.network_mode).toBe('none');
  const writable = services.server.volumes.filter((volume: any) => !(volume.read_only || /:ro$/.test(volume)));
  expect(writable.map((volume: string) => volume.split(':').at(-1))).toEqual([
    '/checkout/backups',
    '/data',
    '/run/berth',
  ]);
  for (const folder of runtime().dataEntries)
    expect(services.server.volumes).toContainEqual(expect.stringContaining(`/${folder}:/data/${folder}:ro`));
});

describe('what the settings permit', () => {
  test('a workspace gets its own folders, no capability and no network', async () => {
    await runtime().start(PLAIN);
    const [container] = workspaceContainers();
    expect(container.HostConfig).toMatchObject({ CapDrop: ['ALL'], NetworkMode: 'none', Memory: 512 * 2 ** 20 });
    expect(container.HostConfig.CapAdd).toBeUndefined();
    for (const source of sources(container)) expect(source).toMatch(new RegExp(`^${data}/(workspaces/ws_1|daemon)/`));
  });

  test("a `dir` is the one in the operator's file, whatever the server names", async () => {
    await runtime().start({ ...PLAIN, id: 'site', dir: canary });
    expect(sources(workspaceContainers()[0])[0]).toBe('/host/projects/site');
  });

  test("limits are lowered to the largest in the file, or to a named workspace's own", async () => {
    const limits = { memoryMb: 10 ** 6, cpus: 60, pids: 10 ** 6 };
    for (const id of ['ws_1', 'default']) await runtime().start({ ...PLAIN, id, limits });
    expect(workspaceContainers().map(({ HostConfig }) => HostConfig)).toMatchObject([
      { Memory: 8192 * 2 ** 20, NanoCpus: 2e9, PidsLimit: 2048 },
      { Memory: 4096 * 2 ** 20 },
    ]);
  });

  test("the OCI runtime is the one in the server's container, as an override file sets it", async () => {
    server.Config.Env.push('BERTH_OCI_RUNTIME=runsc');
    await runtime().start({ ...PLAIN, image: 'node:22' });
    expect(workspaceContainers()).toMatchObject([{ Image: 'node:22', HostConfig: { Runtime: 'runsc' } }]);
  });

  test('a template that is added counts at once, and with root no folder of the host is writable', async () => {
    const running = runtime();
    const spec = { ...PLAIN, id: 'ws_root', root: true };
    await expect(running.start(spec)).rejects.toThrow('set `root: true`');
    configure(`${CONFIG}templates: { admin: { root: true } }\n`);
    await running.start(spec);
    const [{ HostConfig }] = workspaceContainers();
    expect(HostConfig.CapAdd).toEqual(['CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'KILL', 'SETGID', 'SETUID']);
    expect(HostConfig.Mounts.filter(({ Type }: any) => Type === 'bind')).toMatchObject([
      { Target: '/opt/berth', ReadOnly: true },
    ]);
    await expect(running.start({ ...spec, id: 'default' })).rejects.toThrow('set `root: true`');
    await running.storage.remove(spec.id);
  });

  test('archives pass through whole, both ways', async () => {
    const { storage, start } = runtime();
    await start(PLAIN);
    engine.jobOutput = 'archive '.repeat(300_000);
    const output = new PassThrough();
    const exported = storage.export({ id: PLAIN.id, part: 'files' }, output, new AbortController().signal);
    expect(await text(output)).toBe(engine.jobOutput);
    expect(await exported).toEqual({ changed: false, unreadable: [] });
    const importing = await storage.beginImport();
    await importing.add({ id: 'ws_2', part: 'files' }, Readable.from([engine.jobOutput]));
    expect(engine.inputs.at(-1)).toContain(engine.jobOutput);
    await importing.commit('earlier');
    expect(await storage.list()).toEqual([{ id: 'ws_2', part: 'files' }]);
    expect(readdirSync(join(data, 'replaced/earlier/workspaces'))).toContain(PLAIN.id);
  });
});

describe('a server that has been taken over', () => {
  test.each<[string, Partial<SandboxSpec>, string]>([
    ['root', { root: true }, 'root'],
    ['another image', { image: 'ours-server' }, 'the image'],
    ["another workspace's network", { id: 'default', network: 'full' }, '`full`'],
    ['a folder', { dir: '/projects/site' }, 'a folder'],
    ['root in a folder', { id: 'site', dir: '/projects/site', root: true }, 'root together'],
    ['a folder that a workspace could replace', { id: 'inner', dir: '-' }, 'lies inside'],
    ['a folder that it could replace', { id: 'shared', dir: '-' }, 'lies inside'],
  ])('is refused %s', async (_name, spec, words) => {
    await expect(runtime().start({ ...PLAIN, ...spec })).rejects.toThrow(words);
    await expect(runtime().connect({ ...PLAIN, ...spec })).rejects.toThrow(words);
    expect(engine.created).toEqual([]);
  });

  const SPEC = { ...PLAIN, hasDir: false };
  const sending = (name: string, input: unknown) => `/${name}?${encodeURIComponent(JSON.stringify(input))}`;

  test.each([
    '/v1.44/containers/create',
    '/start?%',
    sending('constructor', {}),
    sending('connect', SPEC),
    sending('start', null),
    ...['..', '../canary', '.restoring', 'a/b', '', 'a\0'].map((id) => sending('start', { ...SPEC, id })),
    ...['dir', 'mounts', 'HostConfig', 'user'].map((name) => sending('start', { ...SPEC, [name]: canary })),
    sending('start', { ...SPEC, network: 'host' }),
    ...[0, -1].map((pids) => sending('start', { ...SPEC, limits: { ...SPEC.limits, pids } })),
    ...['..', '.', 'runtime', '../../canary'].map((part) => sending('export', { id: 'ws_1', hasDir: false, part })),
    sending('import-add', { id: 'ws_1', part: '..' }),
    sending('import-commit', { keepAs: '../workspaces' }),
    sending('copy', { from: { id: '..', hasDir: false }, to: 'ws_3' }),
    sending('remove', { id: '..' }),
  ])('gets nothing for malformed request %#', async (path) => {
    const headers = { 'berth-installation': 'abc', 'berth-process': '1' };
    const [reply] = await once(request({ socketPath: socket, method: 'POST', path, headers }).end(), 'response');
    expect(await json(reply)).toMatchObject({ error: { code: 'E_INVALID_ARGUMENT' } });
    expect(engine.changes).toEqual([]);
  });

  test("cannot reach another installation's workspace, or a service, by its name", async () => {
    const labels = { 'berth.installation': 'other', 'berth.workspace': 'default', 'berth.compose-project': 'theirs' };
    engine.add('berth-other-default', labels);
    engine.add('berth-caddy-1', service('caddy'));
    for (const [installation, id] of [
      ['other', 'default'],
      ['caddy', '1'],
    ] as const) {
      const { start, connect, stop, running } = runtime(installation);
      for (const attempt of [() => start({ ...PLAIN, id }), () => connect({ ...PLAIN, id }), () => stop(id)])
        await expect(attempt()).rejects.toThrow("not this Compose project's");
      expect(await running()).toEqual([]);
    }
    expect(engine.changes).toEqual([]);
  });

  // It can write only the last three. The others stand for links that were there before the upgrade.
  test.each([
    'workspaces/ws_linked',
    'workspaces/ws_linked/files',
    'workspaces/ws_linked/home',
    'workspaces/ws_linked/runtime',
    'replaced',
    'replaced/kept',
    'replaced/kept/workspaces',
  ])('gets no other path mounted, or written, by a link at %s', async (place) => {
    function clear() {
      for (const path of ['workspaces/ws_linked', 'workspaces/ws_copy', 'replaced'])
        rmSync(join(data, path), { recursive: true, force: true });
    }
    clear();
    onTestFinished(clear);
    mkdirSync(dirname(join(data, place)), { recursive: true });
    symlinkSync(canary, join(data, place));
    const { start, storage } = runtime();
    const linked = { id: 'ws_linked' };
    for (const attempt of [
      () => start({ ...PLAIN, ...linked }),
      () => storage.measure(linked),
      () => storage.copy(linked, { id: 'ws_copy' }),
      () => storage.export({ ...linked, part: 'files' }, new PassThrough().resume(), new AbortController().signal),
      () => storage.removeAll(),
    ]) {
      await attempt().catch(() => {});
      for (const source of engine.created.splice(0).flatMap(sources)) {
        expect(source.startsWith(data) && !source.includes('replaced'), source).toBe(true);
        if (existsSync(source)) expect(realpathSync(source)).toBe(source);
      }
    }
    expect(engine.changes).toContain('POST /containers/create');
    if (place.startsWith('replaced'))
      await expect((await storage.beginImport()).commit('kept')).rejects.toThrow('link');
    expect(readdirSync(canary, { recursive: true })).toEqual([]);
  });
});

describe('settings that undo the guard', () => {
  test.each<[string, () => void, string]>([
    [
      'a writable checkout',
      () => void server.Mounts.splice(0, 1, mount(checkout, checkout, true)),
      'write its own settings',
    ],
    [
      'settings in the data folder',
      () => {
        writeFileSync(join(data, 'berth.yaml'), '');
        server.Config.Env.push(`BERTH_CONFIG=${data}/berth.yaml`);
      },
      'write its own settings',
    ],
    [
      'a workspace that holds the checkout',
      () => configure(`${CONFIG}  all: { dir: /everything }`),
      'write its own settings',
    ],
    ['no mount on `workspaces`', () => void server.Mounts.splice(2, 1), 'must not write them'],
    [
      "a workspace's disk in the server alone",
      () => void server.Mounts.push(mount('/host/big', `${data}/workspaces/big`, false)),
      'give it to `keeper` too',
    ],
  ])('are refused: %s', async (_name, override, words) => {
    override();
    await expect(runtime().start(PLAIN)).rejects.toThrow(words);
    expect(engine.changes).toEqual([]);
  });
});

test("at its stop the keeper removes its project's containers, and no other", async () => {
  engine.add('mine', { 'berth.compose-project': 'ours', 'berth.workspace': 'default' });
  engine.add('theirs', { 'berth.compose-project': 'theirs', 'berth.workspace': 'default' });
  keeper.kill('SIGTERM');
  await once(keeper, 'exit');
  expect(engine.changes).toEqual(['DELETE /containers/mine']);
});
