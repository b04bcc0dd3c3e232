import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { type Deployment, docker, PATIENCE, PROJECT, WORKSPACES } from './deployment.ts';

const TEMPLATES = `${WORKSPACES}
templates:
  app: { pool: 1, setup: 'mkdir node_modules; echo $RANDOM$RANDOM > node_modules/log; echo set > ~/.toolrc' }
  system: { prebuild: true, root: true, setup: 'echo $RANDOM$RANDOM | sudo tee /usr/local/share/log' }
`;

export function prepared(deployment: Deployment) {
  const sh = (command: string, workspace: string) => deployment.agent.sh(command, { workspace });
  const create = (name: string, origin: object) => deployment.agent.call('create_workspace', { name, ...origin });
  const stored = async () => (await deployment.onHost('ls data/workspaces')).split('\n');
  const names = async () => (await deployment.agent.call('list_workspaces')).data.workspaces.map(({ name }) => name);
  async function remove(...workspaces: string[]) {
    for (const name of workspaces) await deployment.agent.call('delete_workspace', { name });
  }
  async function poolIsFull() {
    const ready = async () => /"ready": *1/.test(await deployment.berth('template', 'list', '--json'));
    await expect.poll(ready, { ...PATIENCE, interval: 20_000 }).toBe(true);
  }

  beforeAll(async () => {
    await deployment.write({ 'config/berth.yaml': TEMPLATES });
    await deployment.restartServer();
  });
  afterAll(async () => {
    await deployment.write({ 'config/berth.yaml': WORKSPACES });
    await deployment.restartServer();
  });

  test('a pool hands over a container that already runs, and two at once get a copy each of one set-up', async () => {
    await poolIsFull();
    const waiting = (await deployment.workspaceContainers()).map(({ Config }) => Config.Hostname);
    await Promise.all(['one', 'two'].map((name) => create(name, { template: 'app' })));
    const seen = [];
    for (const name of ['one', 'two']) seen.push(await sh(`touch ${name}; ls; cat node_modules/log ~/.toolrc`, name));
    expect(seen[0]).toMatch(/^node_modules\none\n\d+\nset\n$/);
    expect(seen[1]).toBe(seen[0]!.replace('one', 'two'));
    const hosts = [await sh('hostname', 'one'), await sh('hostname', 'two')];
    expect(hosts.filter((host) => waiting.includes(host.trim()))).toHaveLength(1);
    await remove('one', 'two');
  });

  test('a prepared copy has what root changed in the build', async () => {
    const logs = [];
    for (const name of ['three', 'four']) {
      await create(name, { template: 'system' });
      logs.push(await sh('sudo cat /usr/local/share/log', name));
    }
    expect(logs).toEqual([expect.stringMatching(/^\d+\n$/), logs[0]]);
    await remove('three', 'four');
  });

  test('a copy that meets a full disk leaves nothing', async ({ skip }) => {
    skip(!deployment.inGuest, "would fill this machine's disk; it runs in the guest");
    await poolIsFull();
    await sh('head -c 150M /dev/zero | tr "\\0" x > large', 'default');
    onTestFinished(async () => void (await deployment.onHost('rm -f filler data/workspaces/default/files/large')));
    const before = await stored();
    await deployment.onHost('fallocate -l $(($(df -k --output=avail . | tail -1) - 80000))K filler');
    const fork = { name: 'cramped', from_workspace: 'default' };
    expect((await deployment.agent.fail('create_workspace', fork)).code).toBe('E_NO_SPACE');
    expect(await stored()).toEqual(before);
    expect(await names()).not.toContain('cramped');
  });

  test('a kill of the server and the keeper during a copy leaves nothing', async () => {
    await poolIsFull();
    await sh('mkdir many; cd many; seq 30000 | xargs touch', 'default');
    onTestFinished(async () => void (await sh('rm -r many', 'default')));
    const before = await stored();
    const jobs = () =>
      docker(
        'ps',
        '--all',
        '--quiet',
        `--filter=label=berth.compose-project=${PROJECT}`,
        '--filter=label=berth.job=sh',
      );
    const services = (await deployment.compose('ps', '--quiet', 'server', 'keeper')).split('\n');
    create('cut', { from_workspace: 'default' }).catch(() => {});
    await expect.poll(jobs, { ...PATIENCE, interval: 100 }).not.toBe('');
    await docker('kill', ...services);
    await deployment.up();
    await expect.poll(async () => (await stored()).length, PATIENCE).toBe(before.length);
    expect(await names()).not.toContain('cut');
    await expect.poll(jobs, PATIENCE).toBe('');
  });
}
