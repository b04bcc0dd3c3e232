import { once } from 'node:events';
import { beforeAll, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { useChromium } from '../support/chromium.ts';
import { addPerson } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { OFFLINE, openLink, replyWith, share, startApp, Visitor, visit } from './support.ts';

const members = ['ada', 'ben', 'cy', 'dee', 'vic'];
const berth = useBerth({ env: OFFLINE, config: { workspaces: { default: { members } } } });
const chromium = useChromium();
beforeAll(() => Promise.all([startApp(berth, 3000), startApp(berth, 3001)]));

test('sharing needs confirm_public and an open port', async () => {
  for (const args of [{}, { confirm_public: false }]) {
    expect((await berth.fail('share_preview', { port: 3000, ...args })).message).toContain('confirm_public');
  }
  const closed = await berth.fail('share_preview', { port: 3999, confirm_public: true });
  expect(closed).toMatchObject({ code: 'E_NOT_FOUND', message: expect.stringContaining('Open ports: 3000') });
});

test('a listener that no command can be traced to needs allow_unmanaged', async () => {
  await berth.sh('ulimit -S -x unlimited; env -u BERTH_PROCESS_ID setsid -f node app.mjs 3005 >/dev/null 2>&1');
  const attempt = async () => (await berth.attempt('share_preview', { port: 3005, confirm_public: true })).text;
  await expect.poll(attempt).toMatch(/^E_DENIED.*allow_unmanaged/);
  expect((await (await visit(berth, 3005, { allow_unmanaged: true })).send('/')).status).toBe(200);
});

test('fetching a link does not use it up; it is then traded once for a cookie that is not its key', async () => {
  const { url, id } = await share(berth.agent, 3000);
  const [first, second] = [new Visitor(berth, url), new Visitor(berth, url)];
  for (const method of ['GET', 'HEAD', 'GET']) {
    const unfurled = await second.send(second.linkPath, { method });
    expect([unfurled.status, unfurled.headers['set-cookie']]).toEqual([200, undefined]);
  }
  const [cookie] = (await first.send(first.linkPath, { method: 'POST' })).headers['set-cookie']!;
  expect(cookie).toMatch(/^berth_preview=[\w-]+; Max-Age=3\d{3}; Path=\/; HttpOnly; SameSite=Lax$/);
  first.cookie = cookie!.split(';')[0]!;
  expect((await first.send('/')).text).toContain('App on 3000');
  expect((await first.send(first.linkPath)).status).toBe(303);

  const again = await second.send(second.linkPath, { method: 'POST' });
  expect(again).toMatchObject({ status: 410, text: expect.stringContaining('already been used') });
  const key = new URL(url).searchParams.get('key')!;
  expect((await second.send('/', { headers: { cookie: `berth_preview=${key}` } })).status).toBe(403);
  expect((await second.send(second.linkPath.slice(0, -1))).text).toContain('not valid');
  expect(berth.auditEntries()).toContainEqual(expect.objectContaining({ event: 'preview.opened', detail: id }));
  expect(JSON.stringify(berth.auditEntries())).not.toContain(key);
});

test("each port has an origin of its own, kept between links, and one's cookie does not open another", async () => {
  const [one, again, other] = [await visit(berth, 3000), await visit(berth, 3000), await visit(berth, 3001)];
  expect(one.origin).toMatch(/^http:\/\/[\w-]+\.localhost:\d+$/);
  expect([again.origin === one.origin, other.origin === one.origin]).toEqual([true, false]);
  expect([(await one.seen('/x')).port, (await other.seen('/x')).port]).toEqual(['3000', '3001']);
  expect((await other.send('/', { headers: { cookie: one.cookie } })).status).toBe(403);
});

test('stop_preview cuts open sockets and streams, of that preview alone', async () => {
  const [visitor, other] = [await visit(berth, 3000), await visit(berth, 3000)];
  const [{ socket }, events, kept] = [await visitor.socket(), await visitor.stream('/events'), await other.socket()];
  const cut = Promise.all([once(socket, 'close'), once(events.resume(), 'error')]);
  expect((await berth.call('stop_preview', { id: visitor.id })).data.stopped).toEqual([visitor.id]);
  await cut;
  expect((await visitor.send('/')).status).toBe(403);
  expect((await visitor.send(visitor.linkPath)).text).toContain('was stopped');
  kept.socket.send('still here');
  expect(String((await once(kept.socket, 'message'))[0])).toBe('still here');

  await berth.call('stop_preview');
  expect((await berth.call('workspace_info')).data.previews).toEqual([]);
  expect((await other.send('/')).text).toContain('Nothing is shared here now');
});

test('a stopped app gets a page, and the link works again when it is back', async () => {
  const id = await startApp(berth, 3002);
  const visitor = await visit(berth, 3002);
  await visitor.send('/');
  await berth.call('stop_background_process', { id });
  expect(await visitor.send('/')).toMatchObject({ status: 503, text: expect.stringContaining('app is not running') });
  await startApp(berth, 3002);
  expect((await visitor.send('/')).status).toBe(200);
});

test("another member's id reaches nothing", async () => {
  const [ada, ben] = [await addPerson(berth, 'ada'), await addPerson(berth, 'ben')];
  const { id } = await share(ada.agent, 3000);
  expect((await ben.agent.fail('stop_preview', { id })).code).toBe('E_NOT_FOUND');
  expect((await ben.agent.call('stop_preview')).data.stopped).toEqual([]);
  expect((await ben.api('GET', '/api/previews')).previews).toEqual([]);
  await expect(ben.api('POST', '/api/previews/:id/open', { id })).rejects.toMatchObject({ status: 404 });
  await expect(ben.api('DELETE', '/api/previews/:id', { id })).rejects.toMatchObject({ status: 404 });
  expect((await ben.fetch('GET', `/previews/${id}/enter`)).status).toBe(410);

  expect((await ada.api('GET', '/api/previews', { workspace: 'default' })).previews).toMatchObject([
    { id, canRevoke: true },
  ]);
  const visitor = await new Visitor(berth, (await ada.api('POST', '/api/previews/:id/open', { id })).url).enter();
  expect((await visitor.send('/')).status).toBe(200);
  await ada.api('DELETE', '/api/previews/:id', { id });
  expect((await visitor.send('/')).text).not.toContain('App on');
});

test('revoking the token that shared a preview ends it', async () => {
  const cy = await addPerson(berth, 'cy');
  const visitor = await new Visitor(berth, (await share(cy.agent, 3000)).url).enter();
  const closed = once((await visitor.socket()).socket, 'close');
  await cy.api('DELETE', '/api/tokens/:id', { id: cy.tokenId });
  await closed;
  expect((await visitor.send(visitor.linkPath)).text).toContain('was stopped');
});

needs('chromium')("a team preview admits the workspace's signed-in members, for as long as they are", async () => {
  const [vic, outsider] = [await addPerson(berth, 'vic', 'viewer'), await addPerson(berth, 'outsider')];
  const { url, id } = await share(berth.agent, 3001, { access: 'team' });
  const [page, otherPage] = [await chromium.visitor(), await chromium.visitor()];
  await page.goto(`${url}deep/link?a=1`);
  await vic.signInOn(page);
  await page.waitForURL(`${url}deep/link?a=1`);
  expect(await page.content()).toContain('"port":"3001"');

  await otherPage.goto(url);
  await outsider.signInOn(otherPage);
  await otherPage.getByText("for its workspace's members").waitFor();

  await berth.api('DELETE', '/api/members/:member', { member: 'vic' });
  expect(await page.evaluate(async () => (await fetch('/')).status)).toBe(403);
  await berth.call('stop_preview', { id });
});

needs('chromium')('a page in one preview can neither read another nor act on Berth as its visitor', async () => {
  const dee = await addPerson(berth, 'dee');
  const [mine, theirs] = [await share(dee.agent, 3000), await share(dee.agent, 3001)];
  const page = await chromium.visitor();
  await page.goto(`${berth.url}/sign-in?next=/health`);
  await dee.signInOn(page);
  await page.waitForURL('**/health');
  await openLink(page, theirs.url);
  await openLink(page, mine.url);

  const cors = { 'access-control-allow-origin': new URL(mine.url).origin, 'access-control-allow-credentials': 'true' };
  const urls = {
    data: new URL(theirs.url).origin + replyWith({ headers: cors, body: '1' }),
    socket: `ws://${new URL(theirs.url).host}/socket`,
    api: `${berth.url}/api/previews/${theirs.id}`,
  };
  const outcomes = await page.evaluate(({ data, socket, api }) => {
    const attempts = [
      fetch(data, { credentials: 'include' }),
      fetch(api, { method: 'DELETE', credentials: 'include' }),
      new Promise((onopen, onerror) => Object.assign(new WebSocket(socket), { onopen, onerror })),
      new Promise((onload, onerror) =>
        document.head.append(Object.assign(document.createElement('script'), { src: data, onload, onerror })),
      ),
    ];
    return Promise.allSettled(attempts).then((all) => all.map(({ status }) => status));
  }, urls);
  expect(outcomes).toEqual(['rejected', 'rejected', 'rejected', 'rejected']);
  expect((await dee.api('GET', '/api/previews')).previews).toHaveLength(2);
});

test('what a same-site page sends with the cookie is refused, unless it is following a link', async () => {
  const visitor = await visit(berth, 3000);
  const status = async (headers: object, method = 'GET') =>
    (await visitor.send('/x', { method, headers: { ...headers } })).status;
  expect(await status({ origin: berth.url }, 'POST')).toBe(403);
  expect(await status({ origin: 'null' }, 'POST')).toBe(403);
  expect(await status({ 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'script' })).toBe(403);
  expect(await status({ 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'iframe' })).toBe(403);
  expect(await status({ 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' })).toBe(200);
});

test('berth previews lists, opens and revokes', async () => {
  const { id } = await share(berth.agent, 3001);
  expect((await berth.cli('previews')).stdout).toMatch(new RegExp(`${id} +default +3001 +owner +link`));
  const visitor = await new Visitor(berth, (await berth.cli('previews', 'open', id)).stdout.trim()).enter();
  expect((await visitor.send('/')).status).toBe(200);
  expect((await berth.cli('previews', 'revoke', id)).stdout).toContain(`Revoked ${id}`);
  expect((await berth.cli('previews', '--json')).stdout).not.toContain(id);
});

test('a preview outlasts a crash of the server', async () => {
  const visitor = await visit(berth, 3000);
  await berth.restart();
  expect((await visitor.send('/')).text).toContain('App on 3000');
});
