import { beforeAll, expect, test } from 'vitest';
import { type Deployment, docker } from './deployment.ts';

const NO_CGROUPS = 'a rootless engine enforces limits only where systemd delegates cgroups';

export function isolation(deployment: Deployment) {
  const sh = (command: string, workspace?: string) => deployment.agent.sh(command, { workspace });
  beforeAll(() => deployment.addWorkspaces());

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
