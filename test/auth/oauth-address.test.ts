import { expect, onTestFinished, test } from 'vitest';
import { ownBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';
import { OauthClient, ping } from './oauth-client.ts';
import { serve } from './stand-ins.ts';

test("the provider follows a quick tunnel's hostname, and the operator is told whom to reconnect", async () => {
  let hostname = 'first.example.test';
  const metrics = await serve((_request, response) => response.end(JSON.stringify({ hostname })));
  onTestFinished(metrics.close);
  const noPreviews = await serve((_request, response) => response.writeHead(503).end());
  onTestFinished(noPreviews.close);
  const env = { BERTH_TUNNEL_METRICS_URL: metrics.url, BERTH_PREVIEW_TUNNEL_METRICS_URL: noPreviews.url };
  const berth = await ownBerth({ env: { ...env, BERTH_INGRESS: 'quick-tunnel' } }).open();
  const ada = await addPerson(berth, 'ada');
  const client = await OauthClient.register(berth, { client_name: 'Notion' });
  const tokens = await client.connect(ada);
  await berth.restart();
  expect((await ping(berth, tokens.access_token)).status).toBe(200);

  hostname = 'second.example.test';
  await expect
    .poll(() => berth.output)
    .toContain('Connect these clients again, to https://second.example.test/mcp: Notion (ada)');
  expect((await ping(berth, tokens.access_token)).status).toBe(401);
  expect(await client.refresh(tokens.refresh_token)).toMatchObject({ error: 'invalid_grant' });

  const callback = await client.authorize(ada, { resource: 'https://second.example.test/mcp' });
  expect(callback.searchParams.get('iss')).toBe('https://second.example.test');
  expect((await ping(berth, (await client.exchange(callback)).access_token)).status).toBe(200);
});

test('a changed BERTH_PUBLIC_URL suspends grants and says so, and changing it back restores them', async () => {
  const berth = await ownBerth({ env: { BERTH_PUBLIC_URL: 'https://berth.example.test' } }).open();
  const { access_token } = await (await OauthClient.register(berth)).connect(await addPerson(berth, 'ada'));
  berth.env.BERTH_PUBLIC_URL = 'https://mistyped.example.test';
  await berth.restart();
  expect(berth.output).toMatch(/OAuth +The server's address has changed.*Test client \(ada\)/);
  expect((await ping(berth, access_token)).status).toBe(401);
  berth.env.BERTH_PUBLIC_URL = 'https://berth.example.test';
  await berth.restart();
  expect((await ping(berth, access_token)).status).toBe(200);
});

test('with BERTH_OAUTH=false nothing points a client to OAuth', async () => {
  const berth = await ownBerth({ env: { BERTH_OAUTH: 'false' } }).open();
  expect((await fetch(`${berth.url}/mcp`)).headers.get('www-authenticate')).toBe('Bearer realm="berth"');
  expect((await fetch(`${berth.url}/.well-known/oauth-authorization-server`)).status).toBe(404);
});
