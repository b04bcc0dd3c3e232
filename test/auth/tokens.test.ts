import { beforeAll, describe, expect, test } from 'vitest';
import { fetchVia } from '../deploy/edge.ts';
import { ownBerth, useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { changeDatabase, OauthClient, ping } from './oauth-client.ts';

const berth = useBerth({ config: { workspaces: { docs: {}, payroll: { members: [] } } } });
let ada: Person;
beforeAll(async () => {
  ada = await addPerson(berth, 'ada');
});

const statusWith = async (token: string) => (await ping(berth, token)).status;
const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
const create = (fields: object = {}) => ada.api('POST', '/api/tokens', { name: 'another', ...fields });

describe('scope', () => {
  test('a token lists and calls only the tools of its groups', async () => {
    const { agent } = await ada.connect({ groups: ['search'] });
    expect(await agent.toolNames()).toEqual(['search_text', 'glob_files', 'task_result', 'task_cancel']);
    expect(await agent.fail('list_files')).toMatchObject({
      code: 'E_DENIED',
      message: expect.stringContaining('files group'),
    });
  });

  test('a token works in its first workspace, reaches no other, and can be changed while connected', async () => {
    const { agent, tokenId } = await ada.connect({ workspaces: [' Docs '] });
    expect((await agent.call('workspace_info')).data.name).toBe('docs');
    expect(await agent.fail('list_files', { workspace: 'default' })).toMatchObject({ code: 'E_DENIED' });
    await ada.api('PATCH', '/api/tokens/:id', { id: tokenId, scope: { readOnly: true } });
    await agent.call('list_files', { workspace: 'default' });
    expect(await agent.fail('create_directory', { path: 'new' })).toMatchObject({ code: 'E_DENIED' });
  });

  test.each([
    [{ scope: { workspaces: ['payroll'] } }, 'E_NOT_FOUND'],
    [{ scope: { workspaces: [] } }, 'E_INVALID_ARGUMENT'],
    [{ scope: { groups: ['file'] } }, 'E_INVALID_ARGUMENT'],
    [{ scope: { read_only: true } }, 'E_INVALID_ARGUMENT'],
    [{ kind: 'admin', scope: { workspaces: ['docs'] } }, 'E_INVALID_ARGUMENT'],
    [{ kind: 'grant' }, 'E_INVALID_ARGUMENT'],
    [{ name: 'two\nlines' }, 'E_INVALID_ARGUMENT'],
    [{ member: 'owner' }, 'E_DENIED'],
  ])('a member cannot create %j', async (fields, code) => {
    await expect(create(fields)).rejects.toMatchObject({ code });
  });
});

test('a token shows its last use, and ends at its expiry', async () => {
  const { id, secret, lastUsedAt, expiresAt } = await create();
  expect([lastUsedAt, Math.round((Date.parse(expiresAt) - Date.now()) / 86_400_000)]).toEqual([null, 90]);
  expect(await statusWith(secret)).toBe(200);
  changeDatabase(berth, 'UPDATE tokens SET expires_at = ? WHERE id = ?', Date.now(), id);
  expect(await statusWith(secret)).toBe(401);
  const { tokens } = await ada.api('GET', '/api/tokens', { all: true });
  expect(tokens.at(-1)).toMatchObject({ id, status: 'expired', lastUsedAt: expect.any(String) });
  expect(new Set(tokens.map((token: any) => token.member))).toEqual(new Set(['ada']));
  await expect(ada.api('POST', '/api/tokens/:id/rotate', { id })).rejects.toThrow('has expired');
});

test.each(['DELETE /api/tokens/:id', 'POST /api/tokens/:id/rotate'])(
  "%s ends that token's stream and waiting call, and no other's",
  async (operation) => {
    const { agent, token, tokenId } = await ada.connect();
    const open = (secret: string) => fetch(`${berth.url}/sse`, { headers: bearer(secret) });
    const [stream, other] = await Promise.all([open(token), open(ada.token)]);
    const waiting = agent.attempt('run_terminal_command', { command: `touch ${tokenId}; sleep 40` }).catch(() => 'cut');
    await expect.poll(() => berth.read(tokenId)).toBe('');

    const [method, path] = operation.split(' ') as [string, string];
    await ada.api(method, path, { id: tokenId });
    await expect(stream.text()).rejects.toThrow('terminated');
    expect(await waiting).toBe('cut');
    expect(await statusWith(token)).toBe(401);

    const reader = other.body!.pipeThrough(new TextDecoderStream()).getReader();
    const messages = berth.url + /data: (\S+)/.exec((await reader.read()).value!)![1];
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' });
    const headers = { ...bearer(ada.token), 'content-type': 'application/json' };
    expect((await fetch(messages, { method: 'POST', headers, body })).status).toBe(202);
    await reader.cancel();
  },
);

test("an admin token has its member's rights on the API, none on MCP, and may be read-only", async () => {
  const admin = await create({ kind: 'admin' });
  const reader = await create({ kind: 'admin', scope: { readOnly: true } });
  const status = async (method: string, path: string, { secret }: any) =>
    (await fetch(berth.url + path, { method, headers: bearer(secret) })).status;
  expect(await statusWith(admin.secret)).toBe(401);
  expect(await status('DELETE', '/api/members/ada', admin)).toBe(403);
  expect(await status('GET', '/api/tokens', reader)).toBe(200);
  expect(await status('DELETE', `/api/tokens/${admin.id}`, reader)).toBe(401);
  expect(await status('DELETE', `/api/tokens/${admin.id}`, admin)).toBe(200);
  expect(await status('GET', '/api/tokens', admin)).toBe(401);
});

test('the command line creates, lists, rotates and revokes', async () => {
  const options = [
    '--member',
    'Ada',
    '--workspace',
    'docs',
    '--group',
    'Files, search',
    '--read-only',
    '--expires',
    '12H',
  ];
  const first = (await berth.cli('token', 'create', 'my laptop', ...options)).stdout.trim();
  expect(await statusWith(first)).toBe(200);
  const { stdout } = await berth.cli('token', 'list', '--member', 'ada');
  expect(stdout).toMatch(/my laptop +agent +ada +read-only; in docs; tools files,search +20\S+ \S+ +20/);
  expect(stdout).not.toContain(first);

  const second = JSON.parse((await berth.cli('token', 'rotate', 'My Laptop', '--expires', 'never', '--json')).stdout);
  expect(second).toMatchObject({ expiresAt: null, scope: { readOnly: true } });
  expect([await statusWith(first), await statusWith(second.secret)]).toEqual([401, 200]);
  expect((await berth.cli('token', 'scope', second.id, '--compact')).stdout).toContain('is now: compact.');
  await berth.cli('token', 'revoke', second.id);
  expect(await statusWith(second.secret)).toBe(401);

  expect((await berth.cli('token', 'revoke', 'agent')).stderr).toContain('Several tokens have that name');
  expect((await berth.cli('token', 'create', '--expires', '30')).stderr).toContain('Expected minutes, hours');
});

test('BERTH_TOKEN cannot be rotated, and once revoked stays so, even if it is unset and set again', async () => {
  const own = ownBerth();
  expect((await own.cli('token', 'rotate', 'BERTH_TOKEN')).stderr).toContain('Change the setting');
  await own.cli('token', 'revoke', 'BERTH_TOKEN');
  own.env.BERTH_TOKEN = undefined;
  await own.cli('token', 'list');
  own.env.BERTH_TOKEN = own.token;
  await own.start();
  expect((await ping(own, own.token)).status).toBe(401);
});

test('with BERTH_PUBLIC_TOKENS=false, only OAuth gets in from outside', async () => {
  const own = await ownBerth({
    env: { BERTH_PUBLIC_TOKENS: 'false', BERTH_ALLOWED_HOSTS: 'berth.example.test' },
  }).open();
  const bo = await addPerson(own, 'bo');
  const admin = await bo.api('POST', '/api/tokens', { name: 'script', kind: 'admin' });
  const { access_token } = await (await OauthClient.register(own)).connect(bo);
  const proxied = { 'x-forwarded-for': '127.0.0.1' };
  expect((await ping(own, bo.token)).status).toBe(200);
  expect(await (await ping(own, bo.token, proxied)).text()).toContain('Connect with OAuth');
  expect((await ping(own, access_token, proxied)).status).toBe(200);
  const send = fetchVia(Number(own.env.BERTH_PORT));
  const session = async (host: string) =>
    (await send(`http://${host}/api/session`, { headers: bearer(admin.secret) })).status;
  expect([await session('localhost'), await session('berth.example.test')]).toEqual([200, 401]);
});
