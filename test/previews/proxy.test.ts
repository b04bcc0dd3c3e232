import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { MORE_THAN_BUFFERS, readSlowly } from '../support/slow-reader.ts';
import { OFFLINE, replyWith, startApp, visit } from './support.ts';

const berth = useBerth({ env: OFFLINE });
beforeAll(() => startApp(berth, 3000));

const rawReply = (bytes: string) => `/raw?bytes=${encodeURIComponent(bytes)}`;

test('Host, Origin, Referer and forwarded headers agree, on requests and on upgrades', async () => {
  const visitor = await visit(berth, 3000);
  const headers = {
    origin: visitor.origin,
    referer: `${visitor.origin}/page?a=1`,
    'x-forwarded-host': visitor.host,
    'x-forwarded-proto': 'https',
    'x-forwarded-for': '203.0.113.9',
    forwarded: `host=${visitor.host}`,
    authorization: "Bearer the app's own",
  };
  for (const seen of [await visitor.seen('/x', { headers }), await visitor.socket(headers)]) {
    expect(seen.headers).toMatchObject({
      host: 'localhost:3000',
      origin: 'http://localhost:3000',
      referer: 'http://localhost:3000/page?a=1',
      'x-forwarded-host': 'localhost:3000',
      'x-forwarded-proto': 'http',
      'x-forwarded-for': '127.0.0.1',
      authorization: "Bearer the app's own",
    });
    expect(JSON.stringify(seen.headers)).not.toContain(visitor.host);
  }
});

test('a server that listens only on ::1 works', async () => {
  await startApp(berth, 3001, { address: '::1' });
  expect((await (await visit(berth, 3001)).send('/')).text).toBe('<h1>App on 3001</h1>');
  expect((await berth.call('http_probe', { port: 3001 })).data.body).toBe('App on 3001');
});

test('paths arrive byte for byte', async () => {
  const visitor = await visit(berth, 3000);
  const pieces = fc.constantFrom(
    '/',
    '//',
    '..',
    '.',
    '%2F',
    '%2e',
    '%',
    '%E9',
    '%20',
    '?',
    '&',
    '+',
    '\\',
    '{',
    '"',
    'a',
  );
  const paths = fc.array(pieces, { maxLength: 12 }).map((parts) => `/x${parts.join('')}`);
  await fc.assert(
    fc.asyncProperty(paths, async (path) => void expect((await visitor.seen(path)).url).toBe(path)),
    { seed: 4, numRuns: 60, examples: [['//a/../b%2Fc?q=%zz']] },
  );
});

test('bodies pass byte for byte both ways, with a length or in chunks', async () => {
  const visitor = await visit(berth, 3000);
  const body = randomBytes(20 * 2 ** 20);
  expect((await visitor.send('/echo', { method: 'POST', body })).bytes.equals(body)).toBe(true);
  const chunked = { method: 'DELETE', body: '{ "a" :1 }', headers: { 'transfer-encoding': 'chunked' } };
  expect((await visitor.seen('/x', chunked)).body).toBe('{ "a" :1 }');
});

test('an app that closes each connection, as HTTP/1.0 servers do, is served for thousands of requests', async () => {
  const visitor = await visit(berth, 3000);
  const { socket } = await visitor.socket();
  const path = replyWith({ headers: { connection: 'close' }, body: 'ok' });
  for (let burst = 0; burst < 15; burst++) {
    const replies = await Promise.all(Array.from({ length: 140 }, () => visitor.send(path)));
    expect(new Set(replies.map(({ text }) => text))).toEqual(new Set(['ok']));
  }
  expect(socket.readyState).toBe(socket.OPEN);
});

test('a reader that stalls holds the app back, and nobody else', async () => {
  const visitor = await visit(berth, 3000);
  const download = await visitor.stream('/megabytes?count=200');
  const readings: number[] = [];
  await expect
    .poll(async () => readings.unshift((await visitor.seen('/state')).sent) > 5 && readings[0] === readings[5])
    .toBe(true);
  expect(readings[0]).toBeLessThan(100);
  let size = 0;
  for await (const chunk of download) size += chunk.length;
  expect(size).toBe(200 * 2 ** 20);
});

test('a slow reader gets the end of a reply whose app has closed the connection', async () => {
  const visitor = await visit(berth, 3000);
  const download = await visitor.stream(`/megabytes?count=${MORE_THAN_BUFFERS / 2 ** 20}&close`);
  expect((await readSlowly(download)).length).toBe(MORE_THAN_BUFFERS);
});

test('events arrive as they are sent, and the app learns when the visitor leaves', async () => {
  const visitor = await visit(berth, 3000);
  const events = await visitor.stream('/events');
  expect(String(await once(events, 'data'))).toBe('data: first\n\n');
  expect((await visitor.seen('/state')).openStreams).toBe(1);
  events.destroy();
  await expect.poll(async () => (await visitor.seen('/state')).openStreams).toBe(0);
});

test('a WebSocket carries messages, and is refused without the cookie or from another origin', async () => {
  const visitor = await visit(berth, 3000);
  const { socket } = await visitor.socket();
  const message = randomBytes(6 * 2 ** 20);
  socket.send(message);
  expect(message.equals((await once(socket, 'message'))[0])).toBe(true);
  await expect(visitor.socket({ cookie: '' })).rejects.toThrow('403');
  await expect(visitor.socket({ origin: 'http://3001-0123456789ab.localhost' })).rejects.toThrow('403');
  await expect(visitor.socket({}, '/not-a-socket')).rejects.toThrow('400');
});

test("the app never sees Berth's cookies, and cannot set them or any beyond its host", async () => {
  const visitor = await visit(berth, 3000);
  const cookie = `a=%41"b"; berth_session=s; ${visitor.cookie}; __Host-berth_session=s; berthing=1`;
  expect((await visitor.seen('/x', { headers: { cookie } })).headers.cookie).toBe('a=%41"b"; berthing=1');
  expect((await visitor.socket({ cookie })).headers.cookie).toBe('a=%41"b"; berthing=1');

  const planted = ['berth_preview=x', '__Host-berth_session=x', '=berth_session=x', 'own=1; Domain=localhost; Path=/'];
  const { headers } = await visitor.send(replyWith({ headers: { 'set-cookie': planted, 'clear-site-data': '"*"' } }));
  expect(headers['set-cookie']).toEqual(['own=1; Path=/']);
  expect(headers['clear-site-data']).toBeUndefined();
});

test('nothing may be cached at the edge, while the browser still may cache', async () => {
  const visitor = await visit(berth, 3000);
  const eager = { 'cache-control': 'Public, s-maxage=9, max-age=60', 'cloudflare-cdn-cache-control': 'max-age=9' };
  const { headers } = await visitor.send(replyWith({ headers: eager }));
  expect(headers).toMatchObject({ 'cache-control': 'private, max-age=60', 'cdn-cache-control': 'no-store' });
  expect(headers['cloudflare-cdn-cache-control']).toBeUndefined();
  expect((await visitor.send('/logo.png')).headers['cache-control']).toBe('private, no-cache');
  expect((await visitor.send('/logo.png', { headers: { cookie: '' } })).headers['cache-control']).toBe('no-store');
});

test("a redirect to the app's own address stays in the preview", async () => {
  const visitor = await visit(berth, 3000);
  const lead = async (location: string) =>
    (await visitor.send(replyWith({ status: 302, headers: { location } }))).headers.location;
  expect(await lead('http://localhost:3000/a?b')).toBe(`${visitor.origin}/a?b`);
  expect(await lead('http://[::1]:3000')).toBe(visitor.origin);
  expect(await lead('http://localhost:30001/')).toBe('http://localhost:30001/');
});

test("a preview's origin serves nothing of Berth's", async () => {
  const visitor = await visit(berth, 3000);
  for (const path of ['/mcp', '/health', '/api/previews', '/sign-in']) {
    expect((await visitor.seen(path)).url).toBe(path);
    const asAgent = { cookie: '', authorization: `Bearer ${berth.token}` };
    expect((await visitor.send(path, { headers: asAgent })).text).toContain('This preview is private');
  }
});

test('an app that hangs up gets a page, and a reply that breaks off does not look whole', async () => {
  const visitor = await visit(berth, 3000);
  await visitor.send('/');
  expect(await visitor.send('/hang-up')).toMatchObject({
    status: 503,
    text: expect.stringContaining('gave no answer'),
  });
  await expect(visitor.send('/broken')).rejects.toThrow();
  expect((await visitor.send('/')).status).toBe(200);
});

test('a reply that is not proper HTTP gets a page', async () => {
  const visitor = await visit(berth, 3000);
  for (const bytes of [
    'SSH-2.0-OpenSSH\r\n',
    'HTTP/1.1 042 Odd\r\n\r\n',
    'HTTP/1.1 101 Switching\r\nconnection: upgrade\r\nupgrade: other\r\n\r\n',
    'HTTP/1.1 200 OK\r\nx-name: a\x7f\x01b\r\n\r\n',
    'HTTP/1.1 200 OK\r\nbad name: 1\r\n\r\n',
    'HTTP/1.1 200 OK\r\n: 1\r\n\r\n',
    'HTTP/1.1 200 OK\r\ncontent-length: 1\r\ncontent-length: 2\r\n\r\nab',
  ]) {
    expect([bytes, (await visitor.send(rawReply(bytes))).status]).toEqual([bytes, 503]);
  }
});

test('a file name beyond ASCII arrives as sent, and so does a body that ends with its connection', async () => {
  const visitor = await visit(berth, 3000);
  const named = 'attachment; filename="caf\xc3\xa9 \xe6\x97\xa5.txt"';
  for (const length of ['', 'content-length: 5\r\n']) {
    const reply = await visitor.send(
      rawReply(`HTTP/1.0 200 OK\r\n${length}content-disposition: ${named}\r\n\r\nwhole`),
    );
    expect(reply).toMatchObject({ status: 200, text: 'whole', headers: { 'content-disposition': named } });
  }
});

test("a dev server's routes to files and to the editor reach only its project", async () => {
  berth.write({ 'site/src/a.js': '', 'other/notes.txt': '' });
  symlinkSync('../other', join(berth.files, 'site/link'));
  await startApp(berth, 3002, { cwd: 'site' });
  const visitor = await visit(berth, 3002);
  const expected = {
    '/@fs/workspace/site/src/a.js': 200,
    '/__open-in-editor?file=src/a.js:3:1': 200,
    '/src/a.js?raw': 200,
    '/@id/__x00__virtual:thing': 200,
    '/usr?raw': 200,
    '/@fs/workspace/other/notes.txt': 403,
    '/base/@fs/workspace/site/../other/notes.txt': 403,
    '/%40fs/workspace/site/%2e%2e/other/notes.txt?raw??': 403,
    '/@fs/workspace/site/link/notes.txt': 403,
    '/@fs/workspace/other/notes.txt%23/../../site/src/a.js': 403,
    '/@id//workspace/other/notes.txt': 403,
    '/workspace/other/notes.txt?import&raw': 403,
    '/../other/notes.txt?raw': 403,
    '/__OPEN-in-editor?file=src/a.js&file=../other/notes.txt': 403,
    '/__nextjs_launch-editor?file=file:///workspace/other/notes.txt': 403,
  };
  const statuses = Object.keys(expected).map(async (path) => [path, (await visitor.send(path)).status]);
  expect(Object.fromEntries(await Promise.all(statuses))).toEqual(expected);
});

test("a monorepo's package reaches its neighbours", async () => {
  berth.write({ 'mono/package.json': '{"workspaces": ["*"]}', 'mono/web/a.js': '', 'mono/ui/b.js': '' });
  await startApp(berth, 3003, { cwd: 'mono/web' });
  const visitor = await visit(berth, 3003);
  expect((await visitor.send('/@fs/workspace/mono/ui/b.js')).status).toBe(200);
  expect((await visitor.send('/@fs/workspace/app.mjs')).status).toBe(403);
});
