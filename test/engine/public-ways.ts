import { expect, test } from 'vitest';
import { type Deployment, PATIENCE } from './deployment.ts';

export function publicWays(deployment: Deployment) {
  /** Lists the tools from a neighbouring container, since only those reach the stand-in tunnels. */
  function visit(protocol: 'http' | 'https', options: object) {
    const headers = { authorization: `Bearer ${deployment.token}`, 'content-type': 'application/json' };
    const request = JSON.stringify({
      method: 'POST',
      path: '/mcp',
      ...options,
      headers: { ...headers, ...(options as any).headers },
    });
    const script = `require('${protocol}').request(${request}, (reply) => console.log(reply.resume().statusCode))
      .end('{"jsonrpc":"2.0","id":1,"method":"tools/list"}')`;
    return deployment.compose('exec', '-T', 'server', 'node', '-e', script);
  }

  async function choose(envFile: string) {
    await deployment.write({ '.env': envFile });
    await deployment.up();
  }

  const lastTunnelUrl = async () =>
    (await deployment.logs('server')).match(/https:\S+trycloudflare\.com\/mcp/g)?.at(-1);

  test('a quick tunnel is followed through a restart', async ({ skip }) => {
    skip(!deployment.inGuest, 'would open a real tunnel; it runs in the guest, on a stand-in');
    await choose('COMPOSE_PROFILES=quick-tunnel\n');
    await expect.poll(lastTunnelUrl, PATIENCE).toBeDefined();
    const first = await lastTunnelUrl();
    await deployment.compose('restart', '--no-deps', 'quick-tunnel');
    await expect.poll(lastTunnelUrl, PATIENCE).not.toBe(first);
    expect(await visit('http', { host: 'quick-tunnel', port: 2000, path: '/edge/mcp' })).toBe('200');
    await deployment.compose('rm', '--stop', '--force', 'quick-tunnel', 'preview-tunnel');
  });

  test('a named tunnel reaches the server under its domain', async ({ skip }) => {
    skip(!deployment.inGuest, 'needs a Cloudflare account; it runs in the guest, on a stand-in');
    await choose('COMPOSE_PROFILES=named-tunnel\nTUNNEL_TOKEN=token\nBERTH_PUBLIC_URL=https://berth.example.com\n');
    const through = { host: 'named-tunnel', port: 2000, path: '/edge/mcp', headers: { host: 'berth.example.com' } };
    await expect.poll(() => visit('http', through), PATIENCE).toBe('200');
    await deployment.compose('rm', '--stop', '--force', 'named-tunnel');
  });

  test("a domain is served over TLS, with Caddy's own authority for a public one", async ({ skip }) => {
    skip(!deployment.inGuest, "would open this machine's ports 80 and 443; it runs in the guest");
    await choose('COMPOSE_PROFILES=domain\nBERTH_PUBLIC_URL=https://berth.example.com\nCADDY_OPTIONS=local_certs\n');
    const root = '/data/caddy/pki/authorities/local/root.crt';
    const ca = await deployment.compose('exec', '-T', 'caddy-public', 'cat', root);
    const through = {
      host: 'caddy-public',
      servername: 'berth.example.com',
      headers: { host: 'berth.example.com' },
      ca,
    };
    expect(await visit('https', through)).toBe('200');
    await deployment.compose('rm', '--stop', '--force', 'caddy-public');
  });
}
