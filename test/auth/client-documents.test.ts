import { randomUUID } from 'node:crypto';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { MIGRATIONS } from '../../server/app/features.ts';
import { ClientDocuments } from '../../server/features/oauth/client-documents.ts';
import { Records } from '../../server/features/oauth/records.ts';
import { openDatabase } from '../../server/kernel/store/database.ts';
import { Vault } from '../../server/kernel/store/vault.ts';
import { AddressGuard } from '../../server/lib/network/address-guard.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson, cookieFrom, type Person } from '../support/people.ts';
import { OauthClient, ping } from './oauth-client.ts';
import { serve, serveSecurely } from './stand-ins.ts';

const REDIRECT = 'https://client.example.test/callback';
const replies = new Map<string, { status: number; body: string }>();
const asked: string[] = [];
let site: Awaited<ReturnType<typeof serveSecurely>>;
let person: Promise<Person> | undefined;

const berth = useBerth({}, async ({ dir, env }) => {
  site = await serveSecurely(dir, ({ url }, response) => {
    asked.push(url!);
    const { status = 404, body } = replies.get(url!) ?? {};
    response.writeHead(status, { location: '/moved' }).end(body);
  });
  Object.assign(env, { NODE_EXTRA_CA_CERTS: site.certificateFile, BERTH_OAUTH_PRIVATE_HOSTS: site.host });
});
afterAll(() => site.close());
const ada = () => (person ??= addPerson(berth, 'ada'));

function publish(fields: object = {}, status = 200, path = `/${randomUUID()}.json`) {
  const document = { client_id: site.url + path, client_name: 'Hosted', redirect_uris: [REDIRECT], ...fields };
  replies.set(path, { status, body: JSON.stringify(document) });
  return Object.assign(new OauthClient(berth, site.url + path, REDIRECT), { path });
}

function age(clientId: string, minutes: number) {
  const database = openDatabase(berth.dataDir, MIGRATIONS);
  onTestFinished(() => void database.close());
  const records = new Records({ database, vault: new Vault(berth.dataDir) });
  const { payload } = records.find<object>('Client', clientId)!;
  records.save('Client', clientId, { ...payload, fetchedAt: Date.now() - minutes * 60_000 }, 0);
}

test('a client is known by its document, which is fetched once, and whose host the member sees', async () => {
  const client = publish({ logo_uri: `${site.url}/logo`, sector_identifier_uri: `${site.url}/sector`, scope: 'other' });
  const started = await client.start();
  const cookie = `${(await ada()).cookie}; ${cookieFrom(started)}`;
  const page = await (await fetch(berth.url + started.headers.get('location'), { headers: { cookie } })).text();
  expect(page).toContain(`Its name comes from <strong>${site.host}</strong>`);
  expect((await ping(berth, (await client.connect(await ada())).access_token)).status).toBe(200);
  expect(asked).toEqual([client.path]);
});

async function publishWithKeys(fields: object) {
  const { publicKey, privateKey } = await generateKeyPair('RS256');
  const keys = `/${randomUUID()}/keys`;
  replies.set(keys, { status: 200, body: JSON.stringify({ keys: [await exportJWK(publicKey)] }) });
  const client = publish({ jwks_uri: site.url + keys, ...fields });
  const signed = async (key = privateKey) => ({
    client_assertion_type: 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer',
    client_assertion: await new SignJWT({
      iss: client.id,
      sub: client.id,
      aud: `${berth.url}/oauth/token`,
      jti: randomUUID(),
    })
      .setProtectedHeader({ alg: 'RS256' })
      .setExpirationTime('5m')
      .sign(key),
  });
  return { client, signed, wronglySigned: async () => signed((await generateKeyPair('RS256')).privateKey) };
}

test('a client that names only private_key_jwt must sign its token requests', async () => {
  const { client, signed, wronglySigned } = await publishWithKeys({ token_endpoint_auth_method: 'private_key_jwt' });
  const callback = await client.authorize(await ada());
  for (const proof of [{}, await wronglySigned()])
    expect(await client.exchange(callback, proof)).toMatchObject({ error: 'invalid_client' });
  expect((await ping(berth, (await client.exchange(callback, await signed())).access_token)).status).toBe(200);
});

test.each(['private_key_jwt', 'none', undefined])(
  'a client that names %s and lists both, as ChatGPT does, may use PKCE alone, and what it signs is verified',
  async (named) => {
    const { client, signed, wronglySigned } = await publishWithKeys({
      token_endpoint_auth_method: named,
      token_endpoint_auth_methods_supported: ['none', 'private_key_jwt'],
    });
    const callback = await client.authorize(await ada());
    expect(await client.exchange(callback, await wronglySigned())).toMatchObject({ error: 'invalid_client' });
    expect(await client.exchange(callback, { code_verifier: 'x'.repeat(43) })).toMatchObject({
      error: 'invalid_grant',
    });
    const unsigned = await client.exchange(callback);
    expect((await ping(berth, unsigned.access_token)).status).toBe(200);
    expect((await client.refresh(unsigned.refresh_token, await signed())).status).toBe(200);

    const { refresh_token } = await client.exchange(await client.authorize(await ada()), await signed());
    expect((await client.refresh(refresh_token)).status).toBe(200);
  },
);

test('the last copy stands in for a day while the host is down, but not once the document is gone', async () => {
  const client = publish();
  const { refresh_token } = await client.connect(await ada());
  const refresh = async () => (await client.refresh(refresh_token)).status;
  publish({}, 503, client.path);
  age(client.id, 10);
  expect(await refresh()).toBe(200);
  replies.delete(client.path);
  expect(await refresh()).toBe(401);
  publish({}, 503, client.path);
  age(client.id, 25 * 60);
  expect(await refresh()).toBe(401);
});

test.each([
  ['names another client_id', { client_id: 'https://claude.example.test/client.json' }, 200],
  ['redirect_uri did not match', { redirect_uris: ['https://other.example.test/'] }, 200],
  ['token_endpoint_auth_method', { token_endpoint_auth_method: 'client_secret_post', client_secret: 'known' }, 200],
  ['32 KB', { padding: 'x'.repeat(40_000) }, 200],
  ['answered 302', {}, 302],
])('a bad document gets a page that says "%s"', async (reason, fields, status) => {
  const response = await publish(fields, status).start();
  expect([response.status, await response.text()]).toEqual([400, expect.stringContaining(reason)]);
  expect(asked).not.toContain('/moved');
});

test('a token request does not make the server fetch a document that it has not met', async () => {
  const client = publish();
  expect(await client.refresh('made-up')).toMatchObject({ error: 'invalid_client' });
  expect(asked).not.toContain(client.path);
});

test('a host that is not listed has to be public', async () => {
  const other = await serve((_request, response) => response.end());
  onTestFinished(other.close);
  const unlisted = new OauthClient(berth, `https://${other.host}/client.json`, REDIRECT);
  expect(await (await unlisted.start()).text()).toContain('127.0.0.1 has no public address');
});

test.each([
  ['https://inside.example.test/client.json', 'no public address'],
  ['http://plain.example.test/client.json', 'needs an https address'],
  ['https://bare.example.test/', 'needs an https address'],
])('nothing is dialled for %s', async (clientId, reason) => {
  const dial = vi.fn();
  const guard = new AddressGuard({ resolve: async () => ['10.0.0.7'], dial, ownRanges: () => [] });
  await expect(new ClientDocuments(guard).client(clientId)).rejects.toThrow(reason);
  expect(dial).not.toHaveBeenCalled();
});
