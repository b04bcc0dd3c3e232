import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { type Deployment, docker, MIRROR_IMAGE, PATIENCE, PROJECT, WORKSPACES } from './deployment.ts';

export const MIRROR = `services: { mirror: { image: ${MIRROR_IMAGE}, init: true } }\n`;
const configWith = (root: boolean) =>
  `${WORKSPACES}  admin: { root: ${root}, network: allowlist, private_hosts: ['mirror:8000'] }\n`;
export const USE_MIRROR = `sudo sh -c 'cd /etc/apt; rm -f sources.list sources.list.d/*
  echo "deb [trusted=yes] http://mirror:8000 ./" > sources.list.d/mirror.list'`;
const SQL = 'sudo -u postgres psql -Atq -c';
const READ_TABLE = `sudo service postgresql start >&2 && ${SQL} 'select word from kept'`;
const LONG = 45 * 60_000;

/** The tests follow one workspace through its life, in order. */
export function root(deployment: Deployment) {
  const sh = (command: string, workspace = 'admin') => deployment.agent.sh(command, { workspace });
  const volumes = async () =>
    (await docker('volume', 'ls', '--quiet', `--filter=label=berth.compose-project=${PROJECT}`)).split('\n');
  const owners = 'stat -c "%U %a" setuid foreign ~/note';
  const OWNERS = 'root 4755\nnobody 600\nberth 644\n';

  async function configure(config: string) {
    await deployment.write({ 'config/berth.yaml': config });
    await deployment.restartServer();
  }

  beforeAll(async () => {
    const context = join(import.meta.dirname, 'stand-ins/mirror');
    if (!deployment.inGuest)
      await docker('build', `--build-arg=SANDBOX_IMAGE=${PROJECT}-sandbox`, `--tag=${MIRROR_IMAGE}`, context);
    await deployment.write({ 'compose.override.yaml': MIRROR });
    await deployment.up();
    await configure(configWith(false));
  });
  afterAll(async () => {
    await deployment.write({ 'compose.override.yaml': 'services: {}\n' });
    await deployment.up();
    await configure(WORKSPACES);
  });

  test("a workspace that is given root keeps its files, and they leave the data folder for the engine's volumes", async () => {
    expect(await sh('echo before | tee note > ~/note; sudo -n true 2>/dev/null || echo refused')).toBe('refused\n');
    await configure(configWith(true));
    expect(await sh('cat note ~/note; echo more >> note; id -un; sudo id -un 2>&1')).toBe(
      'before\nbefore\nberth\nroot\n',
    );
    await sh('sudo install -m 4755 /bin/true setuid; sudo install -m 600 -o nobody note foreign');
    expect(await deployment.onHost('ls data/workspaces/admin; find data -perm /6000 -type f')).toBe('runtime');
    const [{ Mounts }] = await deployment.workspaceContainers('admin');
    const binds = Mounts.filter(({ Type }: any) => Type === 'bind');
    expect(binds).toMatchObject([{ Destination: '/opt/berth', RW: false }]);
  });

  test('root has seven capabilities, under seccomp, and cannot change the daemon', async () => {
    expect(await sh('sudo grep -E "^(CapBnd|Seccomp):" /proc/self/status')).toMatch(/CapBnd:\s0+fb\nSeccomp:\s2/);
    expect(await sh('sudo touch /opt/berth/x 2>&1 || true')).toContain('Read-only');
  });

  test('a process of root is stopped like any other', async () => {
    const start = { command: "sudo sh -c 'echo up; exec sleep 9001'", workspace: 'admin', wait_for: 'up' };
    const { id } = (await deployment.agent.call('start_background_process', start)).data;
    await deployment.agent.call('stop_background_process', { id, workspace: 'admin' });
    expect(await sh('pgrep -x sleep || echo none')).toBe('none\n');
  });

  test(
    '`sudo apt-get install -y postgresql` works through the proxy',
    async () => {
      await sh(`${USE_MIRROR} && sudo apt-get update && sudo apt-get install -y postgresql`);
      await sh(`sudo service postgresql start && ${SQL} "create table kept as select 'word' as word"`);
      await sh('sudo rm /usr/bin/zipinfo; echo mine | sudo tee /usr/local/share/mine');
    },
    LONG,
  );

  test(
    'packages, their data and removals last through `down`, which leaves no container',
    async () => {
      await deployment.compose('down');
      expect(await deployment.workspaceContainers()).toEqual([]);
      await deployment.up();
      expect(await sh(`${READ_TABLE}; ls /usr/bin/zipinfo 2>/dev/null; ${owners}`)).toBe(`word\n${OWNERS}`);
    },
    LONG,
  );

  test('and through a kill, and a reboot, after which the keeper saves them unasked', async () => {
    await sh('echo later | sudo tee -a /usr/local/share/mine');
    await docker('kill', (await deployment.workspaceContainers('admin'))[0].Id);
    await expect.poll(() => sh('cat /usr/local/share/mine'), PATIENCE).toBe('mine\nlater\n');

    await deployment.compose('kill', 'server', 'keeper');
    await docker('kill', (await deployment.workspaceContainers('admin'))[0].Id);
    await deployment.compose('start', 'keeper');
    await expect.poll(() => deployment.workspaceContainers('admin'), PATIENCE).toEqual([]);
    await deployment.up();
    expect(await sh('cat /usr/local/share/mine')).toBe('mine\nlater\n');
  });

  test(
    'a fork has the packages and every owner, shares no later write, and is purged with its volumes',
    async () => {
      const before = await volumes();
      await deployment.agent.call('create_workspace', { name: 'admin-fork', from_workspace: 'admin' });
      const script = `${READ_TABLE}; ${owners}; echo fork | sudo tee -a /usr/local/share/mine >> note`;
      expect(await sh(script, 'admin-fork')).toBe(`word\n${OWNERS}`);
      expect(await sh('cat /usr/local/share/mine note')).toBe('mine\nlater\nbefore\nmore\n');
      expect(await volumes()).toHaveLength(before.length + 4);
      await deployment.agent.call('delete_workspace', { name: 'admin-fork' });
      await deployment.berth('workspace', 'purge', 'admin-fork');
      expect(await volumes()).toEqual(before);
    },
    LONG,
  );

  test(
    'a backup restores the system and every owner, onto volumes',
    async () => {
      await sh('echo backed-up | sudo tee /usr/local/share/mine');
      await deployment.berth('backup', 'backups/root');
      await sh('sudo rm foreign /usr/local/share/mine');
      await deployment.compose('stop', 'server');
      await deployment.compose('run', '--rm', '-T', 'server', 'restore', 'backups/root', '--force');
      await deployment.up();
      expect(await sh(`cat /usr/local/share/mine; ${owners}`)).toBe(`backed-up\n${OWNERS}`);
      expect(await deployment.onHost('find data backups -perm /6000 -type f')).toBe('');
    },
    LONG,
  );

  test(
    'on a new image the packages are installed again, and find their data',
    async () => {
      onTestFinished(await deployment.replaceImage());
      await deployment.berth('workspace', 'stop', 'admin');
      expect(await sh('echo $EDITION; cat /usr/local/share/mine')).toBe('second\nbacked-up\n');
      await sh('while pgrep -f "system.sh [r]einstall" >/dev/null; do sleep 5; done');
      expect(await sh(READ_TABLE)).toBe('word\n');
    },
    LONG,
  );

  test('when root is taken away, the files stay and belong to the user', async () => {
    await configure(configWith(false));
    expect(await sh('sudo -n true 2>/dev/null || echo refused; cat foreign')).toBe('refused\nbefore\nmore\n');
  });
}
