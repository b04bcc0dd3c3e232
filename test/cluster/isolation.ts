import { expect, onTestFinished, test } from 'vitest';
import type { Installation } from './installation.ts';

export function isolation(berth: Installation) {
  const sh = (command: string, workspace?: string) => berth.agent.sh(command, { workspace });
  const reaches = async (workspace: string, address: string, port: number) =>
    (await sh(`timeout 10 bash -c ': </dev/tcp/${address}/${port}' && echo yes || echo no`, workspace)) === 'yes\n';

  test('it has no token, none of the volume but its parts, and the limits of its settings', async () => {
    const script =
      'ls -d /var/run/secrets /run/secrets /volume 2>/dev/null; id -u; cat /sys/fs/cgroup/{memory,cpu}.max';
    expect(await sh(script, 'small')).toBe(`1000\n${400 * 2 ** 20}\n100000 100000\n`);
  });

  test('running out of memory is named as the cause', async () => {
    const { metadata } = await berth.podOf('small');
    await berth.agent.attempt('run_terminal_command', { command: 'tail /dev/zero', workspace: 'small' });
    const status = () =>
      berth.kubectl.run(
        'get',
        'pod',
        metadata.name,
        berth.inWorkspaces,
        '--output=jsonpath={.status.phase}/{.metadata.uid}',
      );
    await expect.poll(status).not.toBe(`Running/${metadata.uid}`);
    const { text } = await berth.agent.call('list_background_processes', { workspace: 'small' });
    expect(text).toContain('ran out of memory: its limit is 400Mi');
    await berth.berth('workspace', 'stop', 'small');
  });

  test('a neighbour cannot be reached, even with `network: full`', async () => {
    const listen = `node -e 'require("net").createServer((each) => each.destroy()).listen(8200)'`;
    const { id } = await berth.agent.startUntil(listen, { wait_for_port: 8200 });
    const neighbour = (await berth.podOf('default')).status.podIP;
    expect([await reaches('default', neighbour, 8200), await reaches('open', neighbour, 8200)]).toEqual([true, false]);
    await berth.agent.call('stop_background_process', { id });
  });

  test('nor can the server', async ({ skip }) => {
    const server = (await berth.serverAddress()) ?? skip('needs the server in its pod');
    expect([await reaches('default', server, 8787), await reaches('open', server, 8787)]).toEqual([false, false]);
  });

  test('where forbidden connections get through, no workspace starts', async () => {
    const spec = { podSelector: {}, ingress: [{}], egress: [{}] };
    const policy = { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata: { name: 'all' }, spec };
    await berth.kubectl.create([policy], berth.inWorkspaces);
    onTestFinished(async () => void (await berth.kubectl.run('delete', 'networkpolicy', 'all', berth.inWorkspaces)));
    const { text } = await berth.agent.fail('list_background_processes', { workspace: 'small' });
    expect(text).toMatch(/network is not fenced.*the egress and ingress policy forbids went through/);
  });
}
