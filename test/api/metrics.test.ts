import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { get } from 'node:http';
import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { needs } from '../support/programs.ts';

const TOKEN = 'a-token-for-prometheus-0123456789abcdef';
const berth = useBerth({
  env: { BERTH_METRICS_TOKEN: TOKEN, BERTH_CALL_WAIT_MS: '5000' },
  config: { policy: { preset: 'autonomous', tools: { create_directory: 'ask' } }, workspaces: { asleep: {} } },
});

function request(path: string, token: string, method = 'GET') {
  return fetch(berth.url + path, { method, headers: { authorization: `Bearer ${token}` } });
}

async function scrape() {
  const lines = (await (await request('/metrics', TOKEN)).text()).match(/^\w.*/gm)!;
  return Object.fromEntries(lines.map((line) => line.split(' ')).map(([series, value]) => [series, Number(value)]));
}

test('calls are counted by tool and outcome, and a made-up name makes no series', async () => {
  await berth.sh('sleep 0.6');
  await berth.call('terminal_execute', { command: 'true' });
  await berth.fail('read_text_file', { path: 'missing' });
  for (const name of ['made_up', 'made"up\n']) await berth.attempt(name).catch(() => {});
  const samples = await scrape();
  expect(samples).toMatchObject({
    'berth_calls_total{tool="run_terminal_command",outcome="ok"}': 2,
    'berth_calls_total{tool="read_text_file",outcome="E_NOT_FOUND"}': 1,
    'berth_calls_total{tool="unknown",outcome="E_NOT_FOUND"}': 2,
    'berth_call_duration_seconds_bucket{tool="run_terminal_command",le="+Inf"}': 2,
    'berth_audit_entries_total{event="call"}': 5,
    'berth_workspaces{status="running"}': 1,
    'berth_workspaces{status="stopped"}': 1,
    berth_calls_running: 0,
  });
  expect(samples['berth_call_duration_seconds_bucket{tool="run_terminal_command",le="0.5"}']).toBeLessThan(2);
  expect(samples['berth_call_duration_seconds_sum{tool="run_terminal_command"}']).toBeGreaterThan(0.6);
  expect(samples['berth_workspace_memory_bytes{workspace="default"}']).toBeGreaterThan(1e6);
});

test('a call that waits for a person shows until it is decided', async () => {
  const call = berth.attempt('create_directory', { path: 'new' });
  await expect.poll(scrape).toMatchObject({ berth_approvals_pending: 1, berth_calls_running: 1 });
  const { approvals } = await berth.api('GET', '/api/approvals');
  await berth.api('POST', '/api/approvals/:id', { id: approvals[0].id, decision: 'refuse' });
  await call;
  await expect.poll(scrape).toMatchObject({ berth_approvals_pending: 0, berth_calls_running: 0 });
});

needs('promtool')("Prometheus's own checker accepts the page", async () => {
  await berth.sh('true');
  const input = await (await request('/metrics', TOKEN)).text();
  expect(input).toContain('berth_calls_total{');
  expect(spawnSync('promtool', ['check', 'metrics'], { input, encoding: 'utf8' })).toMatchObject({
    status: 0,
    stderr: '',
  });
});

test("the metrics token opens nothing else, and an owner's admin token works too", async () => {
  const { secret } = await berth.api('POST', '/api/tokens', {
    name: 'reader',
    kind: 'admin',
    scope: { readOnly: true },
  });
  const replies = await Promise.all([
    request('/metrics', secret),
    request('/metrics', `${TOKEN}x`),
    request('/api/audit', TOKEN),
    request('/mcp', TOKEN, 'POST'),
  ]);
  expect(replies.map(({ status }) => status)).toEqual([200, 401, 401, 401]);
});

test('a neighbouring container can scrape by an internal name', async () => {
  const statusWith = async (headers) =>
    (await once(get(`${berth.url}/metrics`, { headers: { host: 'server:8787', ...headers } }), 'response'))[0].resume()
      .statusCode;
  expect([await statusWith({ authorization: `Bearer ${TOKEN}` }), await statusWith({})]).toEqual([200, 403]);
});
