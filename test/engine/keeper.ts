import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { type Deployment, docker, PROJECT } from './deployment.ts';

const LIMITS = { memoryMb: 512, cpus: 1, pids: 200 };
const PLAIN = { id: 'ws_tampered', hasDir: false, network: 'loopback', limits: LIMITS };

/** What a server that has been taken over could try, on the deployment's own files and its own keeper. */
export function keeper(deployment: Deployment) {
  beforeAll(() => deployment.addWorkspaces());

  /** Gives each request's error, or `done`. */
  async function ask(...requests: [operation: string, input: object][]): Promise<string[]> {
    const script = `import { request } from 'node:http';
      import { once } from 'node:events';
      import { json } from 'node:stream/consumers';
      const headers = { 'berth-installation': 'tampered', 'berth-process': 'p' + process.pid };
      for (const [name, input] of ${JSON.stringify(requests)}) {
        const path = '/' + name + '?' + encodeURIComponent(JSON.stringify(input));
        const sent = request({ socketPath: process.env.BERTH_KEEPER_SOCKET, method: 'POST', path, headers }).end();
        console.log((await json((await once(sent, 'response'))[0])).error?.message ?? 'done');
      }`;
    return (await deployment.asServer(script)).split('\n');
  }

  test("only the keeper has the engine's socket, and it has no network", async () => {
    const ids = (await deployment.compose('ps', '--all', '--quiet')).split('\n');
    const holders = JSON.parse(await docker('inspect', ...ids))
      .filter(({ Mounts }: any) => Mounts.some(({ Source }: any) => Source.endsWith('docker.sock')))
      .map(({ Config, HostConfig }: any) => `${Config.Labels['com.docker.compose.service']} ${HostConfig.NetworkMode}`);
    expect(holders).toEqual(['keeper none']);
  });

  test('the server can change neither its settings nor any folder above a mount', async () => {
    await deployment.agent.sh('true');
    const script = `import fs from 'node:fs';
      const attempt = (change) => { try { change(); return 'changed'; } catch (error) { return error.code; } };
      const files = ['compose.yaml', 'compose.override.yaml', '.env', 'config/berth.yaml', 'deploy/berth.sh'];
      const folders = ['workspaces', 'workspaces/default', 'workspaces/default/files', 'workspaces/default/runtime', 'daemon'];
      const places = ['/data', '/checkout/data', '/workspace/data'].flatMap((data) => folders.map((folder) => data + '/' + folder));
      console.log(JSON.stringify([
        ...files.map((file) => attempt(() => fs.appendFileSync('/checkout/' + file, ''))),
        ...[...places, '/checkout/backups', '/run/keeper/keeper.sock'].map((path) => attempt(() => fs.renameSync(path, path + '-moved'))),
        ...places.map((path) => attempt(() => fs.symlinkSync('/checkout', path + '/link'))),
      ]));`;
    expect(new Set(JSON.parse(await deployment.asServer(script)))).toEqual(new Set(['EROFS', 'EBUSY']));
  });

  test("requests beyond the operator's settings are refused, and one within them gets no more than those", async () => {
    onTestFinished(async () => void (await ask(['stop', { id: PLAIN.id }], ['remove', { id: PLAIN.id }])));
    const answers = await ask(
      ['start', { ...PLAIN, root: true }],
      ['start', { ...PLAIN, image: `${PROJECT}-server` }],
      ['start', { ...PLAIN, hasDir: true }],
      ['start', { ...PLAIN, id: 'offline', network: 'full' }],
      ['start', { ...PLAIN, dir: '/checkout' }],
      ['start', { ...PLAIN, id: '../..' }],
      ['export', { id: 'default', hasDir: false, part: '..' }],
      ['start', { ...PLAIN, limits: { ...LIMITS, memoryMb: 10 ** 6 } }],
    );
    const patterns = [/ root,/, /the image/, /a folder/, /`full`/, /no such/, /no such/, /no such/, /^done$/];
    expect(answers).toEqual(patterns.map((pattern) => expect.stringMatching(pattern)));
    const ids = await docker('ps', '--all', '--quiet', '--filter=label=berth.installation=tampered');
    const [{ Mounts, HostConfig }, ...others] = JSON.parse(await docker('inspect', ...ids.split('\n')));
    expect(others).toEqual([]);
    expect(HostConfig).toMatchObject({ Privileged: false, CapAdd: null, CapDrop: ['ALL'], NetworkMode: 'none' });
    expect(HostConfig.Memory).toBeLessThanOrEqual(4096 * 1024 * 1024);
    for (const { Source } of Mounts) expect(Source).toMatch(/\/data\/(workspaces\/ws_tampered|daemon)\//);
  });

  test("a link that is already in place of a workspace's folder is not mounted", async () => {
    const plant = 'mkdir -p canary data/workspaces/ws_linked && echo alive > canary/file && cd data/workspaces';
    await deployment.onHost(
      `${plant} && ln -s ../../../canary ws_linked/files && ln -s /checkout/canary ws_linked/home && chown -hR --reference=. ws_linked ../../canary`,
    );
    onTestFinished(async () => void (await deployment.onHost('rm -r canary data/workspaces/ws_linked')));
    const linked = { id: 'ws_linked', hasDir: false };
    const answers = await ask(['start', { ...PLAIN, ...linked }], ['measure', linked], ['remove', { id: linked.id }]);
    expect(answers).not.toContain('done');
    expect(await docker('ps', '--all', '--quiet', '--filter=label=berth.installation=tampered')).toBe('');
    expect(await deployment.onHost('cat canary/file')).toBe('alive');
  });
}
