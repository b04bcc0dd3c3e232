import { once } from 'node:events';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { opened } from '../../client/connection.ts';
import { Remote } from '../../client/remote.ts';
import { OauthClient, ping } from '../auth/oauth-client.ts';
import { button, chooseFromMenu, dialog, link, sees, submit, useConsole } from '../console/support.ts';
import { freePort } from '../deploy/free-port.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import type { Laptop } from './laptop.ts';
import { laptopOf, scriptOf } from './support.ts';

const berth = useBerth();
const browser = useConsole(berth);
let ann: Person;

beforeAll(async () => {
  ann = await addPerson(berth, 'ann');
});

const fileOf = ({ home }: Laptop) => join(home, '.config/berth/client/login.json');
const tokenOf = (laptop: Laptop) => JSON.parse(readFileSync(fileOf(laptop), 'utf8')).token;
const send = (token: string, method: string, path: string, body?: object) =>
  fetch(berth.url + path, {
    method,
    headers: { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) },
    body: JSON.stringify(body),
  });

async function standIn(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

needs('chromium')('a person sees who asks, allows it, and later revokes it in the console', async () => {
  const laptop = laptopOf(berth, 'by-console');
  const { login, code } = await laptop.beginLogin(` ${berth.url}/console/workspaces `);
  const page = await browser.open(ann, '/login');
  await page.getByLabel('Code').fill('BBBB-BBBB');
  await button(page, 'Continue').click();
  await sees(page, /No login waits under that code/);
  await page.getByLabel('Code').fill(` ${code.toLowerCase().replace('-', ' ')}`);
  await button(page, 'Continue').click();
  await sees(page, /from 127\.0\.0\.1/);
  await button(page, 'Allow').dblclick();
  await sees(page, /^Allowed\./);
  expect((await login.ended).stdout).toContain(`Logged in to ${berth.url} as ann (member)`);
  expect([fileOf(laptop), dirname(fileOf(laptop))].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);

  const [saved] = (await ann.api('GET', '/api/tokens', { kind: 'login' })).tokens;
  expect(saved!.name).toMatch(/^ann@/);
  await page.goto(`${berth.url}/console/settings/tokens`);
  await chooseFromMenu(page, saved!.name, 'Revoke');
  await submit(page, 'Revoke');
  expect((await laptop.run('berth', 'workspace', 'list')).stderr).toBe(
    `berth: Your login to ${berth.url} has expired or was revoked. Run \`berth login ${berth.url}\`.\n`,
  );

  await page.goto(`${berth.url}/console/workspaces/default`);
  await button(page, 'Open in VS Code').click();
  await sees(dialog(page), `berth login ${berth.url}`);
  expect(await link(dialog(page), 'Open VS Code').getAttribute('href')).toBe(
    'vscode://vscode-remote/ssh-remote+default.berth/workspace',
  );
});

test("commands then work with the person's role, but for those that need the data folder", async () => {
  const laptop = await laptopOf(berth, 'commands').logIn(berth.url, ann);
  await laptop.output('berth', 'workspace', 'create', 'from-afar');
  writeFileSync(join(laptop.home, 'note'), 'hello');
  await laptop.output('berth', 'cp', 'note', 'from-afar:');
  expect(await laptop.output('berth', 'cp', 'from-afar:note', '-')).toBe('hello');
  expect(await berth.api('GET', '/api/workspaces/:workspace', { workspace: 'from-afar' })).toMatchObject({
    creator: 'ann',
  });
  expect((await laptop.run('berth', 'member', 'add', 'eve')).stderr).toContain('needs the owner role');
  expect((await laptop.run('berth', 'backup')).stderr).toContain("needs the server's data folder");

  const token = tokenOf(laptop);
  expect(await laptop.output('berth', 'logout')).toContain('Logged out');
  expect([existsSync(fileOf(laptop)), (await send(token, 'GET', '/api/session')).status]).toEqual([false, 401]);
});

test('an owner reads the audit log from afar', async () => {
  const { laptop } = await scriptOf(berth, 'owner');
  const entries = JSON.parse(await laptop.output('berth', 'audit', '--member', 'ann', '-n', '2', '--json'));
  expect(entries).toEqual(JSON.parse((await berth.cli('audit', '--member', 'ann', '-n', '2', '--json')).stdout));
  expect(await laptop.output('berth', 'audit', 'verify')).toContain('The chain is intact');
});

test('on the server a saved login changes nothing', async () => {
  await laptopOf(berth, '.').logIn(berth.url, ann);
  expect((await berth.cli('member', 'add', 'added-by-the-operator')).exitCode).toBe(0);
});

test('a login is no token for MCP, cannot be rotated, and no token can allow another', async () => {
  const laptop = await laptopOf(berth, 'kinds').logIn(berth.url, ann);
  const token = tokenOf(laptop);
  expect((await send(token, 'POST', '/mcp', {})).status).toBe(401);
  const { id } = (await ann.api('GET', '/api/tokens', { kind: 'login' })).tokens.at(-1)!;
  expect((await send(token, 'POST', `/api/tokens/${id}/rotate`, {})).status).toBe(409);
  expect((await send(token, 'POST', '/api/tokens', { name: 'another', kind: 'login' })).status).toBe(400);

  const { login, code } = await laptop.beginLogin(berth.url);
  for (const each of [token, (await scriptOf(berth, 'owner')).secret])
    expect((await send(each, 'POST', '/api/session/logins', { code, allow: true })).status).toBe(403);
  await ann.api('POST', '/api/session/logins', { code, allow: false });
  await expect(ann.api('POST', '/api/session/logins', { code, allow: true })).rejects.toThrow(/works once/);
  expect(await login.ended).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('refused in the console') });
  expect(tokenOf(laptop)).toBe(token);
});

test('what an MCP client gets by OAuth allows no login, and opens no SSH', async () => {
  const { access_token: token } = await (await OauthClient.register(berth)).connect(ann);
  expect((await ping(berth, token)).status).toBe(200);
  const { code } = (await (await send('', 'POST', '/login', { device: 'agent' })).json()) as { code: string };
  expect((await send(token, 'POST', '/api/session/logins', { code, allow: true })).status).toBe(401);
  const remote = new Remote({ url: berth.url, token });
  await expect(opened(remote, '/api/workspaces/default/ssh')).rejects.toMatchObject({ code: 'E_DENIED' });
});

test('a login is sent to no other server than its own', async () => {
  const laptop = await laptopOf(berth, 'loyal').logIn(berth.url, ann);
  laptop.env.BERTH_URL = await standIn(() => expect.unreachable());
  expect((await laptop.run('berth', 'workspace', 'list')).stderr).toContain('You are not logged in to');
});

test('a wrong address and a server of another version each get the next step', async () => {
  const laptop = laptopOf(berth, 'lost');
  const loginTo = async (url: string) => (await laptop.run('berth', 'login', url)).stderr;
  const berthOf = (version: string) =>
    standIn(({ url }, response) => {
      const missing = { code: 'E_NOT_FOUND', message: 'There is no such route. MCP clients connect to /mcp.' };
      response.writeHead(url === '/' ? 200 : 404, { 'content-type': 'application/json' });
      response.end(JSON.stringify(url === '/' ? { name: 'berth', version } : missing));
    });
  expect(await loginTo('ftp://x')).toMatch(/no web address.*such as https/);
  expect(await loginTo(`127.0.0.1:${await freePort()}`)).toMatch(/cannot be reached.*Check the address/);
  expect(await loginTo(await standIn((_request, response) => response.end('<html>')))).toMatch(/not a Berth server/);
  expect(await loginTo(berth.url.replace('http', 'https'))).toMatch(/does not speak HTTPS/);
  expect(await loginTo(await berthOf('0.0.1'))).toMatch(/runs Berth 0\.0\.1.*Ask its operator to upgrade/);

  const newer = await berthOf('99.0.0');
  Object.assign(laptop.env, { BERTH_URL: newer, BERTH_API_TOKEN: 'token' });
  expect((await laptop.run('berth', 'exec', 'default', '--', 'true')).stderr).toContain(
    `Install its own client: \`npm install --global ${newer}/client.tgz\``,
  );
});
