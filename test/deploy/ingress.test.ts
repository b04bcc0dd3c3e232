import { expect, test } from 'vitest';
import { Agent } from '../support/agent.ts';
import { type Berth, ownBerth } from '../support/berth.ts';
import { needs } from '../support/programs.ts';
import { fetchVia, startCaddy, startTunnel } from './edge.ts';
import { freePort } from './free-port.ts';

const PUBLIC_URL = 'https://berth.example.com';
const FORGED = { 'x-forwarded-for': '198.51.100.1', 'cf-connecting-ip': '198.51.100.2' };
const behindCaddy = (env: object) => ownBerth({ env: { BERTH_TRUSTED_PROXIES: 'loopback', ...env } });

/** The client address that the audit log gives to a request without a token. */
async function addressSeen(berth: Berth, send: typeof fetch, url: string, headers: Record<string, string>) {
  const reply = await send(`${url}/mcp`, { method: 'POST', headers });
  expect(reply.status).toBe(401);
  return berth.auditEntries().at(-1)!.address;
}

needs('caddy')('a domain is served over TLS, with a certificate for no name but its own', async () => {
  const berth = await behindCaddy({ BERTH_INGRESS: 'domain', BERTH_PUBLIC_URL: PUBLIC_URL }).open();
  const { ports, authority } = await startCaddy(berth.url, 'public');
  const send = fetchVia(ports.https, authority());

  const agent = await Agent.connect(`${PUBLIC_URL}/mcp`, berth.token, { fetch: send });
  expect(await agent.sh('echo over TLS')).toBe('over TLS\n');
  expect(await addressSeen(berth, send, PUBLIC_URL, FORGED)).toBe('127.0.0.1');

  await expect(send('https://made-up.example.com/')).rejects.toThrow(/alert internal error/);
  expect((await send(`${PUBLIC_URL}/ingress/ask?domain=berth.example.com`)).status).toBe(404);
  const plain = await fetchVia(ports.http)('http://berth.example.com/mcp');
  expect([plain.status, plain.headers.get('location')]).toEqual([308, `${PUBLIC_URL}/mcp`]);
});

needs('caddy')("a quick tunnel's hostname is learnt, and again after the tunnel restarts", async () => {
  const [metrics, previewMetrics, serverPort] = [await freePort(), await freePort(), await freePort()];
  const { ports } = await startCaddy(`http://127.0.0.1:${serverPort}`, 'private');
  const first = await startTunnel(metrics, ports.tunnel);
  const berth = behindCaddy({
    BERTH_PORT: String(serverPort),
    BERTH_INGRESS: 'quick-tunnel',
    BERTH_TUNNEL_METRICS_URL: `http://127.0.0.1:${metrics}`,
    BERTH_PREVIEW_TUNNEL_METRICS_URL: `http://127.0.0.1:${previewMetrics}`,
  });
  await berth.open();
  expect(berth.output).toContain(`https://${first.hostname}/mcp`);
  const agent = await Agent.connect(`${first.edge}/mcp`, berth.token);
  expect(await agent.sh('echo tunnelled')).toBe('tunnelled\n');
  expect(await addressSeen(berth, fetch, first.edge, FORGED)).toBe('203.0.113.7');

  await first.stop();
  const second = await startTunnel(metrics, ports.tunnel);
  await expect.poll(() => berth.output).toContain(`https://${second.hostname}/mcp`);
  expect(await agent.sh('echo again')).toBe('again\n');
  expect((await fetchVia(ports.tunnel)(`http://${first.hostname}/`)).ok).toBe(false);
});

needs('caddy')(
  "a named tunnel and the operator's own ingress are each believed about their visitor alone",
  async () => {
    const berth = await behindCaddy({ BERTH_INGRESS: 'named-tunnel', BERTH_PUBLIC_URL: PUBLIC_URL }).open();
    const { ports } = await startCaddy(berth.url, 'private');
    const metrics = await freePort();
    await startTunnel(metrics, ports.tunnel, 'named');
    expect(await addressSeen(berth, fetchVia(metrics), `${PUBLIC_URL}/edge`, FORGED)).toBe('203.0.113.7');

    const appended = { ...FORGED, 'x-forwarded-for': '198.51.100.1, 203.0.113.9' };
    expect(await addressSeen(berth, fetchVia(ports.local), PUBLIC_URL, appended)).toBe('203.0.113.9');
    const disguised = { headers: { 'x-forwarded-host': 'berth.example.com' } };
    expect((await fetchVia(ports.local)('http://other.example.com/', disguised)).ok).toBe(false);
  },
);

needs('caddy')('a call that arrives while the server restarts waits for it', async () => {
  const berth = await behindCaddy({}).open();
  const { ports } = await startCaddy(berth.url, 'private');
  const agent = await Agent.connect(`http://127.0.0.1:${ports.local}/mcp`, berth.token);
  await berth.stop();
  const [answer] = await Promise.all([agent.sh('echo waited'), berth.start()]);
  expect(answer).toBe('waited\n');
});

test('with no trusted proxy, a forwarded address is ignored', async () => {
  const berth = await ownBerth().open();
  expect(await addressSeen(berth, fetch, berth.url, FORGED)).toBe('127.0.0.1');
});

test.each([
  [{ BERTH_INGRESS: 'domain' }, /BERTH_PUBLIC_URL.*needs it/],
  [{ BERTH_INGRESS: 'quick-tunnel', BERTH_PUBLIC_URL: PUBLIC_URL }, /chooses its own address/],
  [{ BERTH_TRUSTED_PROXIES: 'everyone' }, /BERTH_TRUSTED_PROXIES/],
  [{ BERTH_RUNTIME: 'docker', DOCKER_HOST: 'ssh://elsewhere' }, /DOCKER_HOST: expected/],
])('%j stops the start, and says why', async (env, reason) => {
  await expect(ownBerth({ env }).start()).rejects.toThrow(reason);
});

test('the server starts while the engine is away, and a call says so', async () => {
  const berth = ownBerth({ env: { BERTH_RUNTIME: 'docker' } });
  berth.env.DOCKER_HOST = `unix://${berth.dir}/no-engine.sock`;
  await berth.open();
  const { code, message } = await berth.fail('run_terminal_command', { command: 'true' });
  expect(code).toBe('E_WORKSPACE_UNAVAILABLE');
  expect(message).toContain('engine is not answering');
  expect(message).not.toContain(berth.dir);
});
