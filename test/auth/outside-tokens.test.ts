import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ownBerth, useBerth } from '../support/berth.ts';
import { ping, register } from './oauth-client.ts';
import { serve } from './stand-ins.ts';

const ISSUER = 'https://id.example.test/';
const keys = await generateKeyPair('ES256');
const keySet = JSON.stringify({ keys: [await exportJWK(keys.publicKey)] });
let keysStatus = 500;
const keyServer = await serve((_request, response) => response.writeHead(keysStatus).end(keySet));
afterAll(keyServer.close);

const berth = useBerth({
  env: { BERTH_OAUTH_ISSUER: ISSUER, BERTH_OAUTH_JWKS_URL: keyServer.url, BERTH_OAUTH_SCOPES: 'berth' },
});
beforeAll(() => berth.api('POST', '/api/members', { name: 'ada', email: 'ada@example.test' }));

const now = () => Math.floor(Date.now() / 1000);
const claims = (changes = {}) => ({
  iss: ISSUER,
  aud: `${berth.url}/mcp`,
  iat: now(),
  exp: now() + 600,
  email: 'Ada@example.test',
  client_id: 'assistant',
  scope: 'profile berth',
  ...changes,
});
const issue = (changes = {}, key = keys.privateKey) =>
  new SignJWT(claims(changes)).setProtectedHeader({ alg: 'ES256' }).sign(key);
const statusWith = async (token: string) => (await ping(berth, token)).status;

test('keys that cannot be read are not blamed on the token', async () => {
  expect(await statusWith(await issue())).toBe(503);
  keysStatus = 200;
  expect(await statusWith(await issue())).toBe(200);
});

test('clients are sent to the outside server, and the built-in one is off', async () => {
  const metadata = await (await fetch(`${berth.url}/.well-known/oauth-protected-resource/mcp`)).json();
  expect(metadata).toMatchObject({ authorization_servers: [ISSUER], scopes_supported: ['berth'] });
  expect((await register(berth, { redirect_uris: ['https://client.example.test/'] })).status).toBe(404);
});

test.each([
  [{ iss: 'https://other.example.test/' }, 401],
  [{ aud: 'https://other.example.test/mcp' }, 401],
  [{ aud: undefined }, 401],
  [{ exp: 1 }, 401],
  [{ exp: undefined }, 401],
  [{ scope: 'profile' }, 403],
  [{ email: 'stranger@example.test' }, 403],
  [{ email: 'owner' }, 403],
  [{ email_verified: false }, 403],
])('a token with %o gets %i', async (changes, status) => {
  expect(await statusWith(await issue(changes))).toBe(status);
});

test("a token needs the issuer's signature, and is no person's credential", async () => {
  expect(await statusWith(await issue({}, (await generateKeyPair('ES256')).privateKey))).toBe(401);
  expect(await statusWith(`${new UnsecuredJWT(claims()).encode()}x`)).toBe(401);
  expect((await fetch(`${berth.url}/api/session`, { headers: { 'x-api-key': await issue() } })).ok).toBe(false);
});

test('it acts as its member under a grant, which can be narrowed and revoked', async () => {
  const token = await issue();
  const agent = await berth.connect(token);
  await agent.call('create_directory', { path: 'made' });
  expect(berth.auditEntries().at(-1)).toMatchObject({ member: 'ada', token: 'assistant' });
  await berth.api('PATCH', '/api/tokens/:id', { id: 'assistant', scope: { readOnly: true } });
  await berth.api('DELETE', '/api/tokens/:id', { id: 'assistant' });
  expect((await ping(berth, token)).ok).toBe(false);

  const later = await berth.connect(await issue({ iat: now() + 2 }));
  expect(await later.fail('create_directory', { path: 'more' })).toMatchObject({ code: 'E_DENIED' });
  expect((await ping(berth, token)).ok).toBe(false);
});

test.each([
  [{ BERTH_OAUTH_ISSUER: ISSUER }, 'BERTH_OAUTH_JWKS_URL go together'],
  [{ BERTH_OPENID_ISSUER: ISSUER }, 'BERTH_OPENID_CLIENT_ID go together'],
  [{ BERTH_OAUTH_JWKS_URL: 'http://id.example.test/keys' }, 'expected an https address'],
])('%o stops the start', async (env, message) => {
  await expect(ownBerth({ env }).start()).rejects.toThrow(message);
});
