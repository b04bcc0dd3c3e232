import { beforeAll, expect, test } from 'vitest';
import { type Deployment, docker } from './deployment.ts';

const addressOf = (container: any) => Object.values<any>(container.NetworkSettings.Networks)[0].IPAddress;

/** Every request here is for one of the deployment's own containers. */
export function network(deployment: Deployment) {
  const sh = (command: string, workspace?: string) => deployment.agent.sh(command, { workspace });
  const serviceAddress = async (name: string) =>
    addressOf(JSON.parse(await docker('inspect', await deployment.compose('ps', '--quiet', name)))[0]);
  beforeAll(() => deployment.addWorkspaces());

  /** Caddy's health route, through the proxy: the status of the tunnel, then that of the reply. */
  function viaProxy(host: string, workspace: string, options = '') {
    const curl = `curl -s --proxytunnel -H Host:localhost -o /dev/null -w '%{http_connect} %{http_code}' ${options}`;
    return deployment.agent.call('run_terminal_command', { command: `${curl} http://${host}/health`, workspace });
  }

  test.each([
    ['public', 'default'],
    ['allowlist', 'listed'],
    ['none', 'offline'],
  ])('%s has no interface but loopback, and no route around the proxy', async (mode, workspace) => {
    expect((await deployment.agent.call('workspace_info', { workspace })).data.network).toBe(mode);
    const direct = `(: </dev/tcp/${await serviceAddress('caddy')}/8080) 2>&1 || true`;
    expect(await sh('ls /sys/class/net', workspace)).toBe('lo\n');
    expect(await sh(direct, workspace)).toContain('Network is unreachable');
  });

  test("public refuses the server's neighbour, and names host and setting in the result and the audit log", async () => {
    const refusal = /caddy:8080.*private_hosts/;
    const { data, text } = await viaProxy('caddy:8080', 'default');
    expect(data.stdout).toBe('403 000');
    expect(text).toMatch(refusal);
    expect(await deployment.berth('audit', '--json')).toMatch(refusal);
  });

  test('allowlist reaches the host that is named, and refuses another', async () => {
    expect((await viaProxy('caddy:8080', 'listed')).data.stdout).toBe('200 200');
    const { data, text } = await viaProxy(`server:${deployment.port}`, 'listed');
    expect(data.stdout).toBe('403 000');
    expect(text).toMatch(/server:\d+.*allow_hosts/);
  });

  test('none has no proxy, even for a host that is named', async () => {
    const { data } = await viaProxy('caddy:8080', 'offline', '--proxy 127.0.0.1:13128');
    expect(data).toMatchObject({ stdout: '000 000', exitCode: 7 });
  });

  test('full has a real interface, which leads neither to the server nor to another workspace', async () => {
    const listener = await deployment.agent.startUntil('python3 -m http.server 8000', {
      workspace: 'right',
      wait_for_port: 8000,
    });
    const right = `${addressOf((await deployment.workspaceContainers('right'))[0])}:8000`;
    const status = (address: string, workspace: string) =>
      sh(`curl --noproxy '*' -s -o /dev/null -w '%{http_code}' --connect-timeout 4 ${address}/ || true`, workspace);

    expect(await status(right, 'right')).toBe('200');
    expect(await sh('ls /sys/class/net', 'left')).toBe('eth0\nlo\n');
    const services = [`${await serviceAddress('server')}:${deployment.port}`, `${await serviceAddress('caddy')}:8081`];
    for (const address of [right, ...services]) expect(await status(address, 'left'), address).toBe('000');
    await deployment.agent.call('stop_background_process', { workspace: 'right', id: listener.id });
  });
}
