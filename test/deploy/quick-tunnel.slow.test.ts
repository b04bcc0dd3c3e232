import { expect, test } from 'vitest';
import { Agent } from '../support/agent.ts';
import { ownBerth } from '../support/berth.ts';
import { startTunnel } from './edge.ts';
import { freePort } from './free-port.ts';

async function tunnelled(env = {}) {
  const [metrics, previewMetrics, port] = [await freePort(), await freePort(), await freePort()];
  const berth = ownBerth({
    env: {
      BERTH_PORT: String(port),
      BERTH_INGRESS: 'quick-tunnel',
      BERTH_TUNNEL_METRICS_URL: `http://127.0.0.1:${metrics}`,
      BERTH_PREVIEW_TUNNEL_METRICS_URL: `http://127.0.0.1:${previewMetrics}`,
    },
  });
  const start = (at: number) => startTunnel(at, port, 'quick', env);
  return { berth, tunnel: await start(metrics), previews: await start(previewMetrics) };
}

test("with compose.yaml's arguments, a quick tunnel connects where UDP is blocked", async () => {
  const { berth, tunnel } = await tunnelled({ UDP: 'blocked' });
  await berth.start();
  expect(berth.output).toContain(`https://${tunnel.hostname}/mcp`);
  expect(await (await Agent.connect(`${tunnel.edge}/mcp`, berth.token)).sh('printf through')).toBe('through');
});

test('an address is announced only once it works, and a lost connection is reported with its remedy', async () => {
  const { berth, tunnel, previews } = await tunnelled();
  await tunnel.cut();
  await berth.start();
  expect(berth.output).toMatch(/not connected yet.*7844/);
  expect(berth.output).not.toContain(tunnel.hostname);
  expect((await berth.cli('doctor')).stdout).toMatch(/FAIL +tunnel .*\n.*docker compose restart quick-tunnel/);

  await tunnel.mend();
  await expect.poll(() => berth.output).toContain(`https://${tunnel.hostname}/mcp`);

  await Promise.all([tunnel.cut(), previews.cut()]);
  await expect.poll(() => berth.output).toMatch(/The tunnel has lost .*`docker compose restart quick-tunnel`/);
  await expect.poll(() => berth.output).toMatch(/previews' tunnel has lost .*`docker compose restart preview-tunnel`/);
  await tunnel.mend();
  await expect.poll(() => berth.output).toContain('connected again, at the same address');
  expect(berth.output.match(/The tunnel has lost/g)).toHaveLength(1);
});
