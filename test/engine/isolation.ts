import { beforeAll, expect, test } from 'vitest';
import { type Deployment, docker } from './deployment.ts';

const CONFIG = `
workspaces:
  small: { limits: { memory_mb: 400, pids: 100, cpus: 64 } }
  allowed: { private_hosts: ['caddy:8080'] }
  left: { network: full }
  right: { network: full }
`;

const NO_CGROUPS = 'a rootless engine enforces limits only where systemd delegates cgroups';

const addressOf = (container: any) => Object.values<any>(container.NetworkSettings.Networks)[0].IPAddress;

export function isolation(deployment: Deployment) {
  const sh = (command: string, workspace?: string) => deployment.agent.sh(command, { workspace });
  beforeAll(async () => {
    await deployment.write({ 'config/berth.yaml': CONFIG });
    await deployment.compose('restart', '--no-deps', 'server');
    await deployment.ready();
  });

  test("the user is the checkout's owner, and can gain no capability", async () => {
    expect(await sh('id -u')).toBe(`${await deployment.onHost('stat -c %u .')}\n`);
    expect(await sh('id -G')).toMatch(/^\d+\n$/);
    expect(await sh('grep -E "^(CapBnd|Seccomp):" /proc/self/status')).toMatch(/CapBnd:\s0+\nSeccomp:\s2/);
  });

  test("there is no engine socket, and nothing of the server's but the daemon", async () => {
    expect(await sh('find /run /var /tmp /opt -type s 2>/dev/null || true')).toBe('/run/berth/daemon.sock\n');
    const [{ Mounts }] = await deployment.workspaceContainers('default');
    expect(Mounts.map((mount: any) => `${mount.Destination} ${mount.RW ? 'rw' : 'ro'}`).sort()).toEqual([
      '/etc/group ro',
      '/etc/passwd ro',
      '/home/berth rw',
      '/opt/berth ro',
      '/var/lib/berth rw',
      '/workspace rw',
    ]);
  });

  test('the default network has no interface but loopback', async () => {
    expect(await sh('ls /sys/class/net')).toBe('lo\n');
  });

  test("the server's proxy is the way out, and opens no neighbour of the server's that is not named", async () => {
    const command = 'curl -fs --proxytunnel -H Host:localhost -o /dev/null http://caddy:8080/health; echo $?';
    expect(await sh(command, 'allowed')).toBe('0\n');
    expect(await sh(command)).not.toBe('0\n');
  });

  test('a real interface leads neither to the server nor to another workspace', async () => {
    const listener = { workspace: 'right', command: 'python3 -m http.server 8000', wait_for_port: 8000 };
    const { data } = await deployment.agent.call('start_background_process', listener);
    const right = `${addressOf((await deployment.workspaceContainers('right'))[0])}:8000`;
    const service = async (name: string) =>
      addressOf(JSON.parse(await docker('inspect', await deployment.compose('ps', '--quiet', name)))[0]);
    const status = (address: string, workspace: string) =>
      sh(`curl --noproxy '*' -s -o /dev/null -w '%{http_code}' --connect-timeout 4 ${address}/ || true`, workspace);

    await expect.poll(() => status(right, 'right'), { timeout: 120_000 }).toBe('200');
    expect(await sh('ls /sys/class/net', 'left')).toBe('eth0\nlo\n');
    for (const address of [right, `${await service('server')}:${deployment.port}`, `${await service('caddy')}:8081`]) {
      expect(await status(address, 'left'), address).toBe('000');
    }
    await deployment.agent.call('stop_background_process', { workspace: 'right', id: data.id });
  });

  test('a process that outgrows the memory limit is killed, and the workspace lives on', async ({ skip }) => {
    skip(deployment.rootless, NO_CGROUPS);
    const allocate = (mb: number) => sh(`python3 -c 'b"x" * (${mb} << 20)' 2>/dev/null; echo $?`, 'small');
    expect(await allocate(600)).toBe('137\n');
    expect(await allocate(50)).toBe('0\n');
  });

  test('workspace_info names limits only if they are enforced', async () => {
    const { data } = await deployment.agent.call('workspace_info', { workspace: 'small' });
    const enforced = (await docker('info', '--format={{.MemoryLimit}}')) === 'true';
    expect(data.limits.memoryMb).toBe(enforced ? 400 : undefined);
  });

  test('processes stop at the pid limit', async ({ skip }) => {
    skip(deployment.rootless, NO_CGROUPS);
    const script = `
import os, signal
children = []
try:
    while len(children) < 200: children.append(os.posix_spawnp("sleep", ["sleep", "600"], os.environ))
except BlockingIOError: pass
for child in children: os.kill(child, signal.SIGKILL); os.waitpid(child, 0)
print(len(children))`;
    const started = Number(await sh(`python3 -c '${script}'`, 'small'));
    expect(started).toBeGreaterThan(30);
    expect(started).toBeLessThan(100);
  });
}
