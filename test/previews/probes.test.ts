import { beforeAll, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { OFFLINE, replyWith, startApp } from './support.ts';

const berth = useBerth({ env: OFFLINE });
beforeAll(() => startApp(berth, 3000));

const probe = (type: string, reply: object, args: object = {}) =>
  berth.call('http_probe', { port: 3000, path: replyWith({ headers: { 'content-type': type }, ...reply }), ...args });

test('JSON comes back untouched', async () => {
  const body = '{ "id": 12345678901234567890,\n"html": "<b>é</b> &amp;" }';
  const { data, text } = await probe('application/json', { body, status: 422 });
  expect(data).toMatchObject({ status: 422, body, truncated: false, headers: { 'content-type': 'application/json' } });
  expect(text).toContain(body);
});

test('HTML comes as readable text, or as it is when asked', async () => {
  const body = `<title>A &amp; B</title><style>p{}</style><h1>Shop</h1><script>hidden()</script>
    <a href="/cart">Cart</a><table><tr><td>Tea<td>3</table>`;
  expect((await probe('text/html', { body })).data.body).toBe('Title: A & B\n\nShop\n\nCart [/cart]\nTea | 3 |');
  expect((await probe('text/html', { body }, { mode: 'html' })).data.body).toBe(body);
  expect((await probe('text/html', { body: '<div id="app"></div>' })).text).toContain('browser_open');
});

test('binary comes as its type and size', async () => {
  const { data } = await probe('image/png', { body: '89504e470d0a', encoding: 'hex' });
  expect(data).toMatchObject({ body: '', note: expect.stringContaining('image/png, 6 bytes') });
});

test('text is decompressed and decoded as declared, and never guessed at', async () => {
  const latin1 = { body: 'café!', encoding: 'latin1' };
  expect((await probe('text/plain; charset=ISO-8859-1', latin1)).data.body).toBe('café!');
  expect((await probe('text/plain', latin1)).data.note).toContain('undeclared encoding');
  expect((await probe('', { body: 'packed', gzip: true, headers: { 'content-encoding': 'gzip' } })).data.body).toBe(
    'packed',
  );
});

test('a redirect is reported, not followed', async () => {
  const { data } = await probe('', { status: 302, headers: { location: '/login' } });
  expect(data).toMatchObject({ status: 302, note: 'Redirects to /login; not followed.' });
});

test('a closed port lists the open ones', async () => {
  const { code, message } = await berth.fail('http_probe', { port: 3999 });
  expect([code, message]).toEqual(['E_NOT_FOUND', expect.stringContaining('Open ports: 3000')]);
});

test('http_request sends its method, headers and body as given', async () => {
  const args = { port: 3000, path: 'a b/é%2F', method: 'delete', headers: { 'X-Count': 2 }, body: { a: 'é' } };
  expect(JSON.parse((await berth.call('http_request', args)).data.body)).toMatchObject({
    method: 'DELETE',
    url: '/a%20b/%C3%A9%2F',
    body: '{"a":"é"}',
    headers: { host: 'localhost:3000', 'x-count': '2', 'content-type': 'application/json' },
  });
});

test('a probe changes nothing, and a header stays one header', async () => {
  expect((await berth.fail('http_probe', { port: 3000, method: 'POST' })).code).toBe('E_INVALID_ARGUMENT');
  expect((await berth.fail('http_probe', { port: 3000, headers: { a: 'b\r\nc: d' } })).code).toBe('E_INVALID_ARGUMENT');
  expect((await berth.call('http_probe', { port: 3000, method: 'HEAD' })).data).toMatchObject({
    status: 200,
    body: '',
  });
});

test('a huge, endless or broken reply is cut, and says so', async () => {
  const huge = await berth.call('http_probe', { port: 3000, path: '/megabytes?count=100000' });
  expect([huge.data.truncated, huge.text.length < 30_000]).toEqual([true, true]);
  const events = await berth.call('http_probe', { port: 3000, path: '/events' });
  expect(events.data).toMatchObject({ body: 'data: first\n\n', truncated: true });
  expect((await berth.call('http_probe', { port: 3000, path: '/broken' })).data.note).toContain('broke off');
  expect((await berth.fail('http_probe', { port: 3000, path: '/hang-up' })).code).toBe('E_UPSTREAM');
});
