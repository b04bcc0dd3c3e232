import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { type IncomingMessage, request } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Berth, ownBerth, useBerth } from '../support/berth.ts';

const berth = useBerth({
  env: { BERTH_ALLOWED_HOSTS: 'berth.internal', BERTH_ALLOWED_ORIGINS: 'https://tools.example.com' },
});
const PING = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' });
const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

/** Not `fetch`, which does not let a test set Host. */
async function ping({ url }: Berth, headers: Record<string, string>, body: string | null = PING) {
  const outgoing = request(`${url}/mcp`, {
    method: 'POST',
    agent: false,
    headers: { 'content-type': 'application/json', ...headers },
  });
  if (body === null) outgoing.flushHeaders();
  else outgoing.end(body);
  const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
  outgoing.destroy();
  return response;
}

test('/ and /health tell a stranger the name, version and endpoints, and nothing else', async () => {
  expect(await (await fetch(`${berth.url}/health`)).json()).toEqual({ status: 'ok' });
  const root = await (await fetch(berth.url)).json();
  expect(Object.keys(root)).toEqual(['name', 'version', 'endpoints']);
  expect(root).toMatchObject({ name: 'berth', endpoints: { mcp: '/mcp' } });
});

test('a token is taken from Authorization or x-api-key, and not from the address', async () => {
  expect((await ping(berth, { authorization: `bearer  ${berth.token} ` })).statusCode).toBe(200);
  expect((await ping(berth, { 'x-api-key': berth.token })).statusCode).toBe(200);
  expect((await fetch(`${berth.url}/sse?token=${berth.token}`)).status).toBe(401);
});

test('a wrong token is refused before its body is sent, and audited without the token', async () => {
  const response = await ping(berth, { ...bearer('wrong-token-text'), 'content-length': '1000000' }, null);
  expect([response.statusCode, response.headers['www-authenticate']]).toEqual([401, expect.stringMatching(/^Bearer/)]);
  expect(berth.auditEntries().at(-1)).toMatchObject({
    event: 'request.refused',
    outcome: 'E_DENIED',
    address: '127.0.0.1',
  });
  expect(JSON.stringify(berth.auditEntries())).not.toContain('wrong-token-text');
});

test('only listed hosts and origins are answered', async () => {
  const status = async (headers: Record<string, string>) =>
    (await ping(berth, { ...bearer(berth.token), ...headers })).statusCode;
  expect(await status({ host: 'rebound.example.com' })).toBe(403);
  expect(await status({ host: 'BERTH.internal:8787' })).toBe(200);
  expect(await status({ origin: 'https://other.example.com' })).toBe(403);
  expect(await status({ origin: 'null' })).toBe(403);
  expect(await status({ origin: berth.url })).toBe(200);
  const listed = await ping(berth, { ...bearer(berth.token), origin: 'https://tools.example.com' });
  expect([listed.statusCode, listed.headers['access-control-allow-origin']]).toEqual([
    200,
    'https://tools.example.com',
  ]);
});

test('wrong tokens are slowed per address, while a valid one from there goes on working', async () => {
  const responses = await Promise.all(Array.from({ length: 12 }, () => ping(berth, bearer('guess'))));
  const slowed = responses.filter((response) => response.statusCode === 429);
  expect(slowed.length).toBeGreaterThanOrEqual(2);
  expect(Number(slowed[0]?.headers['retry-after'])).toBeGreaterThan(0);
  expect((await ping(berth, bearer(berth.token))).statusCode).toBe(200);
});

test('with an edge secret a valid token is not enough, and calls are limited per token', async () => {
  const edge = { 'x-edge-secret': 'e'.repeat(32) };
  const guarded = ownBerth({ env: { BERTH_EDGE_SECRET: edge['x-edge-secret'], BERTH_RATE_LIMIT: '3' } });
  await guarded.start();
  expect((await ping(guarded, bearer(guarded.token))).statusCode).toBe(403);
  expect((await fetch(`${guarded.url}/health`)).status).toBe(200);

  const headers = { ...bearer(guarded.token), ...edge };
  expect((await ping(guarded, headers, `[${PING},${PING},${PING}]`)).statusCode).toBe(200);
  const limited = await ping(guarded, headers);
  expect(limited.statusCode).toBe(429);
  expect(Number(limited.headers['retry-after'])).toBeGreaterThan(0);
});

test('the first start shows a token once, and stores only its hash', async () => {
  const fresh = ownBerth({ env: { BERTH_TOKEN: undefined } });
  await fresh.start();
  const token = /Token +(berth_\S+)/.exec(fresh.output)![1]!;
  await fresh.restart('SIGTERM');
  expect(fresh.output).not.toContain(token);
  expect((await ping(fresh, bearer(token))).statusCode).toBe(200);
  const files = readdirSync(fresh.dataDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.length).toBeGreaterThan(2);
  expect(files.filter((file) => readFileSync(join(file.parentPath, file.name)).includes(token))).toEqual([]);
});
