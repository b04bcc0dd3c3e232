import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { addPerson, cookieFrom, type Person, postForm } from '../support/people.ts';
import { ALLOW_ALL, changeDatabase, OauthClient, ping, register } from './oauth-client.ts';

const berth = useBerth({ config: { workspaces: { docs: {}, payroll: { members: [] } } } });
let ada: Person;
let client: OauthClient;
beforeAll(async () => {
  ada = await addPerson(berth, 'ada');
  client = await OauthClient.register(berth);
});

const statusWith = async (token: string) => (await ping(berth, token)).status;
const newestGrant = async () => (await ada.api('GET', '/api/tokens', { kind: 'grant', all: true })).tokens.at(-1);
const errorIn = (response: Response) => new URL(response.headers.get('location')!).searchParams.get('error');
const json = async (url: string): Promise<any> => (await fetch(url)).json();

test.each(['/mcp', '/mcp/docs', '/sse'])('a refusal on %s leads to the resource and on to its server', async (path) => {
  const refused = await fetch(berth.url + path);
  const metadataUrl = /resource_metadata="([^"]+)"/.exec(refused.headers.get('www-authenticate')!)![1]!;
  expect(await json(metadataUrl)).toMatchObject({ resource: berth.url + path, authorization_servers: [berth.url] });
  expect(await json(`${berth.url}/.well-known/oauth-authorization-server`)).toMatchObject({
    issuer: berth.url,
    code_challenge_methods_supported: ['S256'],
    client_id_metadata_document_supported: true,
    token_endpoint_auth_methods_supported: expect.arrayContaining(['none']),
  });
});

test('a grant gives a one-hour token and a 30-day refresh token, which are not stored', async () => {
  const callback = await client.authorize(ada);
  expect(Object.fromEntries(callback.searchParams)).toEqual({
    code: expect.any(String),
    state: 'the state',
    iss: berth.url,
  });
  const tokens = await client.exchange(callback);
  expect(tokens).toMatchObject({ status: 200, token_type: 'Bearer', expires_in: 3600, scope: 'mcp' });
  await (await berth.connect(tokens.access_token)).call('list_files');
  expect(berth.auditEntries().at(-1)).toMatchObject({ member: 'ada', token: 'Test client', tool: 'list_files' });

  const grant = await newestGrant();
  expect(grant).toMatchObject({ redirectHost: 'client.example.test', lastUsedAt: expect.any(String), scope: {} });
  expect(Math.round((Date.parse(grant.expiresAt) - Date.now()) / 86_400_000)).toBe(30);
  const stored = ['berth.db', 'berth.db-wal'].map((file) => readFileSync(join(berth.dataDir, file), 'latin1')).join();
  expect([tokens.access_token, tokens.refresh_token].filter((token) => stored.includes(token))).toEqual([]);

  expect(await statusWith(tokens.refresh_token)).toBe(401);
  changeDatabase(berth, "UPDATE oauth_records SET expires_at = expires_at - 3600000 WHERE model = 'AccessToken'");
  expect(await statusWith(tokens.access_token)).toBe(401);
  expect(await statusWith((await client.refresh(tokens.refresh_token)).access_token)).toBe(200);
});

describe("each client's habits", () => {
  test('Notion: extra fields in registration, authorize and token requests are ignored', async () => {
    const redirect = 'https://www.notion.so/workflows/mcp/oauth/callback';
    const metadata = {
      redirect_uris: ['https://app.notion.com/workflows/mcp/oauth/callback', redirect],
      scope: 'read write',
      logo_uri: '',
      contacts: ['not an address'],
      grant_types: ['authorization_code', 'client_credentials'],
      notion_workspace: { id: 1 },
    };
    const notion = await OauthClient.register(berth, metadata, redirect);
    const extra = { nonce: 'n', prompt: 'select_account consent', notion_user_id: 'u', scope: 'openid read' };
    const tokens = await notion.exchange(await notion.authorize(ada, extra), extra);
    expect(await statusWith(tokens.access_token)).toBe(200);
    const stale = { authorization: `Bearer ${tokens.access_token}` };
    expect(await notion.refresh(tokens.refresh_token, extra, stale)).toMatchObject({ status: 200 });
  });

  test('Claude: a secret in the form, and a resource spelt in two ways', async () => {
    const method = { token_endpoint_auth_method: 'client_secret_post' };
    const claude = await OauthClient.register(berth, method, 'https://claude.ai/api/mcp/auth_callback');
    const callback = await claude.authorize(ada, { resource: `${berth.url}/`, scope: 'claudeai' });
    expect(await claude.exchange(callback, { client_secret: 'wrong' })).toMatchObject({ error: 'invalid_client' });
    const tokens = await claude.exchange(callback, { client_secret: claude.secret, resource: `${berth.url}/mcp` });
    expect(await statusWith(tokens.access_token)).toBe(200);
  });

  test('ChatGPT: no method named, and the secret in a Basic header', async () => {
    const redirect = 'https://chatgpt.com/connector_platform_oauth_redirect';
    const chat = await OauthClient.register(berth, { token_endpoint_auth_method: undefined }, redirect);
    const authorization = `Basic ${btoa(`${chat.id}:${chat.secret}`)}`;
    const tokens = await chat.exchange(await chat.authorize(ada), {}, { authorization });
    expect(await statusWith(tokens.access_token)).toBe(200);
  });

  test.each([
    ['http://127.0.0.1:33418/', 'http://127.0.0.1:50123/'],
    ['http://localhost/callback', 'http://localhost:50123/callback'],
    ['cursor://anysphere.cursor-mcp/oauth/callback', 'cursor://anysphere.cursor-mcp/oauth/callback'],
  ])('an editor that registered %s is sent back to %s', async (registered, used) => {
    const editor = await OauthClient.register(berth, { redirect_uris: [registered] }, used);
    const callback = await editor.authorize(ada);
    expect(callback.href.split('?')[0]).toBe(used);
    expect(await statusWith((await editor.exchange(callback)).access_token)).toBe(200);
  });

  test('a client in a web page may read the replies', async () => {
    for (const method of ['OPTIONS', 'POST']) {
      const response = await fetch(`${berth.url}/oauth/token`, {
        method,
        headers: { origin: 'https://app.example.test' },
      });
      expect(response.headers.get('access-control-allow-origin')).toBe('*');
    }
  });
});

describe('refreshing and revoking', () => {
  test('two refreshes racing with one token both work, and a replay much later revokes the grant', async () => {
    const first = await client.connect(ada);
    const raced = await Promise.all([client.refresh(first.refresh_token), client.refresh(first.refresh_token)]);
    const retried = await client.refresh(first.refresh_token);
    for (const tokens of [...raced, retried]) expect(await statusWith(tokens.access_token)).toBe(200);
    expect(raced[0].refresh_token).not.toBe(first.refresh_token);

    changeDatabase(berth, 'UPDATE oauth_records SET consumed_at = consumed_at - 120000');
    const latest = await client.refresh(raced[0].refresh_token);
    expect(await statusWith(latest.access_token)).toBe(200);
    expect(await client.refresh(first.refresh_token)).toMatchObject({ status: 400, error: 'invalid_grant' });
    expect(await statusWith(latest.access_token)).toBe(401);
    expect(await client.refresh(latest.refresh_token)).toMatchObject({ error: 'invalid_grant' });
    expect(await newestGrant()).toMatchObject({ status: 'revoked' });
  });

  test('a code works once, with its verifier and for its client', async () => {
    const callback = await client.authorize(ada);
    const other = await OauthClient.register(berth);
    expect(await client.exchange(callback, { code_verifier: other.verifier })).toMatchObject({
      error: 'invalid_grant',
    });
    expect(await client.exchange(callback, { client_id: other.id })).toMatchObject({ error: 'invalid_grant' });
    const { access_token } = await client.exchange(callback);
    expect(await statusWith(access_token)).toBe(200);
    expect(await client.exchange(callback)).toMatchObject({ error: 'invalid_grant' });
    expect(await statusWith(access_token)).toBe(401);
  });

  test('the client, the member or the removal of the member ends one grant and no other', async () => {
    const bo = await addPerson(berth, 'bo');
    const [kept, byClient, byRemoval, byMember] = [
      await client.connect(ada),
      await client.connect(ada),
      await client.connect(bo),
      await client.connect(ada),
    ];
    expect(await client.token({ token: byClient.refresh_token }, {}, '/oauth/revoke')).toEqual({ status: 200 });
    await ada.api('DELETE', '/api/tokens/:id', { id: (await newestGrant()).id });
    await berth.api('DELETE', '/api/members/:member', { member: 'bo' });
    for (const ended of [byClient, byMember, byRemoval]) {
      expect(await statusWith(ended.access_token)).toBe(401);
      expect(await client.refresh(ended.refresh_token)).toMatchObject({ error: 'invalid_grant' });
    }
    expect(await statusWith(kept.access_token)).toBe(200);
  });
});

describe('authorizing', () => {
  test('PKCE with S256 is required, and a token is for this server only', async () => {
    expect(errorIn(await client.start({ code_challenge: '', code_challenge_method: '' }))).toBe('invalid_request');
    expect(errorIn(await client.start({ code_challenge_method: 'plain' }))).toBe('invalid_request');
    for (const resource of ['https://other.example.test/mcp', 'http://127.0.0.1:1/mcp', `${berth.url}/api`])
      expect(errorIn(await client.start({ resource }))).toBe('invalid_target');
    const elsewhere = { resource: 'https://other.example.test/mcp' };
    expect(await client.exchange(await client.authorize(ada), elsewhere)).toMatchObject({ error: 'invalid_target' });
  });

  test('an unknown client or redirect address gets a page, and no redirect', async () => {
    for (const fields of [{ client_id: 'unknown' }, { redirect_uri: 'https://other.example.test/' }] as object[]) {
      const response = await client.start({ ...fields });
      expect([response.status, response.headers.get('location')]).toEqual([400, null]);
      expect(await response.text()).toContain('The client cannot connect');
    }
  });

  test("consent needs a signed-in member, in the browser that started, on Berth's own page", async () => {
    const started = await client.start();
    const page = berth.url + started.headers.get('location');
    const flow = cookieFrom(started);
    const statuses = await Promise.all(
      [
        { cookie: flow },
        { cookie: flow, authorization: `Bearer ${berth.token}` },
        { cookie: ada.cookie },
        { cookie: `${ada.cookie}; ${cookieFrom(await client.start())}` },
        { cookie: `${ada.cookie}; ${flow}`, origin: 'http://app.localhost' },
      ].map(async (headers) => (await postForm(page, ALLOW_ALL, headers)).status),
    );
    expect(statuses).toEqual([401, 401, 400, 400, 403]);
    expect((await postForm(page, ALLOW_ALL, { cookie: `${ada.cookie}; ${flow}` })).status).toBe(303);
  });

  test('denying tells the client so, and grants nothing', async () => {
    const before = await newestGrant();
    const callback = await client.authorize(ada, {}, [['decision', 'deny']]);
    expect(Object.fromEntries(callback.searchParams)).toMatchObject({ error: 'access_denied', iss: berth.url });
    expect(await newestGrant()).toEqual(before);
  });

  test("a grant reaches neither another's workspace nor beyond the one in the client's address", async () => {
    await expect(client.connect(ada, [...ALLOW_ALL, ['workspace', 'payroll']])).rejects.toThrow('Choose at least one');
    await expect(client.authorize(ada, { resource: `${berth.url}/mcp/payroll` })).rejects.toThrow('you have none');
    const tokens = await client.exchange(await client.authorize(ada, { resource: `${berth.url}/mcp/docs` }));
    const agent = await berth.connect(tokens.access_token);
    expect(await agent.fail('list_files', { workspace: 'default' })).toMatchObject({ code: 'E_DENIED' });
  });
});

test('clients, tokens and a flow that is under way all survive a crash', async () => {
  const tokens = await client.connect(ada);
  const callback = await client.authorize(ada);
  const started = await client.start();
  await berth.restart();
  expect(await statusWith(tokens.access_token)).toBe(200);
  expect(await statusWith((await client.refresh(tokens.refresh_token)).access_token)).toBe(200);
  expect(await client.exchange(callback)).toMatchObject({ status: 200 });
  const cookie = `${ada.cookie}; ${cookieFrom(started)}`;
  expect((await postForm(berth.url + started.headers.get('location'), ALLOW_ALL, { cookie })).status).toBe(303);
});

describe('registration', () => {
  test.each(['javascript:alert(1)', 'http://example.test/', 'https://a.test/#x', 'https://claude.ai@a.test/', 'x'])(
    'refuses the redirect address %s',
    async (address) => {
      const response = await register(berth, { redirect_uris: [address] });
      expect([response.status, await response.json()]).toMatchObject([400, { error: 'invalid_redirect_uri' }]);
    },
  );

  test('is bounded in size, number and rate, and never drops a client that a member approved', async () => {
    const metadata = { redirect_uris: ['https://client.example.test/'] };
    expect((await register(berth, { ...metadata, padding: 'x'.repeat(20_000) })).status).toBe(413);

    const unapproved = await OauthClient.register(berth);
    changeDatabase(
      berth,
      `WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 1000)
       INSERT INTO oauth_records (model, hash, payload, expires_at) SELECT 'Client', randomblob(32), x'00', ? FROM counter`,
      Date.now() + 3_600_000,
    );
    const responses = await Promise.all(Array.from({ length: 31 }, () => register(berth, metadata)));
    expect(new Set(responses.map(({ status }) => status))).toEqual(new Set([201, 429]));
    expect([(await unapproved.start()).status, (await client.start()).status]).toEqual([400, 303]);
    const unclaimed = "DELETE FROM oauth_records WHERE model = 'Client' AND expires_at IS NOT NULL";
    expect(changeDatabase(berth, unclaimed)).toBe(1000);
  });
});
