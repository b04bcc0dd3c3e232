import { execFileSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';
import { MORE_THAN_BUFFERS, readSlowly } from '../support/slow-reader.ts';

const berth = useBerth({ env: { BERTH_UPLOAD_MB: '20' } });
const share = async (path, more = {}) => (await berth.call('share_file', { path, ...more })).data.url;
const askFor = async (path, more = {}) => (await berth.call('request_upload', { path, ...more })).data.url;
const bytesOf = async (response) => Buffer.from(await response.arrayBuffer());
const put = (url, body, headers = {}) => fetch(url, { method: 'PUT', body, headers });
const namesIn = (folder) => readdirSync(join(berth.files, folder));

test('a file comes byte for byte, whole or in ranges, also after a restart', async () => {
  const bytes = randomBytes(9_000_000);
  berth.write({ 'data.bin': bytes });
  const url = await share('/workspace/data.bin');
  await berth.restart();
  const whole = await fetch(url);
  expect((await bytesOf(whole)).equals(bytes)).toBe(true);
  const etag = whole.headers.get('etag')!;
  const middle = await fetch(url, { headers: { range: 'bytes=100-199', 'if-range': etag } });
  expect([middle.status, middle.headers.get('content-range')]).toEqual([206, 'bytes 100-199/9000000']);
  expect(await bytesOf(middle)).toEqual(bytes.subarray(100, 200));
  expect(await bytesOf(await fetch(url, { headers: { range: 'bytes=-5' } }))).toEqual(bytes.subarray(-5));
  expect((await fetch(url, { headers: { range: 'bytes=9000000-' } })).status).toBe(416);
  expect((await fetch(url, { method: 'HEAD' })).headers.get('content-length')).toBe('9000000');

  berth.write({ 'data.bin': 'changed' });
  const resumed = await fetch(url, { headers: { range: 'bytes=3-', 'if-range': etag } });
  expect([resumed.status, await resumed.text()]).toEqual([200, 'changed']);
  berth.write({ 'data.bin': '' });
  expect(await (await fetch(url)).text()).toBe('');
});

test('a folder comes as an archive, with its symlinks as links', async () => {
  berth.write({ '-site/a.txt': 'a', '-site/deep/b.txt': 'b' });
  symlinkSync('/etc/passwd', join(berth.files, '-site/link'));
  const response = await fetch(await share('-site'));
  expect(response.headers.get('content-disposition')).toContain('-site.tar.gz');
  const listing = execFileSync('tar', ['-tzvf', '-'], { input: await bytesOf(response), encoding: 'utf8' });
  expect(listing).toContain('-site/deep/b.txt');
  expect(listing).toContain('-site/link -> /etc/passwd');
});

test('a slow reader gets the end of a file and of an archive', async () => {
  const bytes = randomBytes(MORE_THAN_BUFFERS);
  berth.write({ 'slow/data.bin': bytes });
  const download = async (path) => readSlowly((await once(request(await share(path)).end(), 'response'))[0]);
  expect((await download('slow/data.bin')).equals(bytes)).toBe(true);
  const unpacked = execFileSync('tar', ['-xzOf', '-'], { input: await download('slow'), maxBuffer: Infinity });
  expect(unpacked.equals(bytes)).toBe(true);
});

test('an archive that lacks an unreadable file does not pass for a whole one', async () => {
  await berth.sh('mkdir partly && echo a > partly/a && echo b > partly/b && chmod 0 partly/b');
  await expect(fetch(await share('partly')).then(bytesOf)).rejects.toThrow();
});

test('a hostile name stays text in the headers, and a page is sent as bytes', async () => {
  const name = 'ré"sumé; x=1\r\nSet-Cookie: a=b <i>%41.html';
  berth.write({ [name]: '<script>alert(1)</script>' });
  const { headers, status } = await fetch(await share(name));
  expect(status).toBe(200);
  expect(headers.get('set-cookie')).toBeNull();
  expect(headers.get('content-disposition')).toMatch(
    /^attachment; filename="r.\\"sum.; x=1__Set-Cookie: a=b <i>%41.html"/,
  );
  expect(headers.get('content-type')).toBe('application/octet-stream');
  expect(headers.get('content-security-policy')).toContain('sandbox');
});

test('what cannot be shared is refused by name, also if it changes after the link was made', async () => {
  await berth.sh('mkfifo pipe; echo ok > swapped');
  expect((await berth.fail('share_file', { path: 'missing' })).code).toBe('E_NOT_FOUND');
  expect((await berth.fail('share_file', { path: 'pipe' })).code).toBe('E_NOT_A_FILE');
  expect((await berth.fail('request_upload', { path: '../out' })).code).toBe('E_OUTSIDE_WORKSPACE');
  const url = await share('swapped');
  await berth.sh('ln -sf /etc/passwd swapped');
  expect(await (await fetch(url)).json()).toMatchObject({ code: 'E_OUTSIDE_WORKSPACE' });
});

test('a link ends when it expires, is withdrawn, or its token is revoked, and serves one purpose', async () => {
  berth.write({ 'brief.txt': 'brief', 'withdrawn.txt': '' });
  const expiring = await share('brief.txt', { ttl_minutes: 0.001 });
  await expect.poll(async () => (await fetch(expiring)).status).toBe(404);
  expect(await (await fetch(expiring)).text()).toContain('This link has expired');

  const withdrawn = await share('withdrawn.txt');
  const { links } = await berth.api('GET', '/api/workspaces/:workspace/links', { workspace: 'default' });
  await berth.api('DELETE', '/api/workspaces/:workspace/links/:id', {
    workspace: 'default',
    id: links.find(({ path }) => path === 'withdrawn.txt').id,
  });
  expect((await fetch(withdrawn)).status).toBe(404);

  const member = await addPerson(berth, 'sharer');
  const { url } = (await member.agent.call('share_file', { path: 'brief.txt' })).data;
  expect((await put(url.replace('/files/', '/upload/'), 'overwritten')).status).toBe(404);
  expect(await (await fetch(url)).text()).toBe('brief');
  await member.api('DELETE', '/api/tokens/:id', { id: member.tokenId });
  expect((await fetch(url)).status).toBe(404);
});

test('an upload lands whole whatever its media type, and what it replaces can be had back', async () => {
  const url = await askFor('in/new.json');
  expect((await put(url, '{not json', { 'content-type': 'application/json' })).status).toBe(200);
  const bytes = randomBytes(12_000_000);
  const reply = await (await put(url, bytes)).json();
  expect(reply).toMatchObject({
    path: 'in/new.json',
    size: bytes.length,
    sha256: createHash('sha256').update(bytes).digest('hex'),
  });
  expect(readFileSync(join(berth.files, 'in/new.json')).equals(bytes)).toBe(true);
  await berth.call('move_path', { from: reply.replacedCopy, to: 'in/old.json' });
  expect(berth.read('in/old.json')).toBe('{not json');
  expect((await (await put(url, '')).json()).size).toBe(0);
  expect(berth.auditEntries().findLast(({ event }) => event === 'file.upload')).toMatchObject({
    member: 'owner',
    outcome: 'ok',
  });
});

test("a folder's link takes files by name, and no name leads out of the folder", async () => {
  const url = await askFor('drop/');
  expect((await put(`${url}${encodeURIComponent('a b#1.txt')}`, 'one')).status).toBe(200);
  for (const name of ['', '..%2Fout.txt', 'sub/x.txt', 'a%0Ab'])
    expect(await (await put(url + name, 'x')).json()).toMatchObject({ code: 'E_INVALID_PATH' });
  expect(namesIn('drop')).toEqual(['a b#1.txt']);
});

test.each([
  ['the sender goes away', (outgoing) => outgoing.destroy()],
  ['the server is killed', () => berth.restart()],
])('when %s half-way, the old file stays and nothing is left behind', async (_when, interrupt) => {
  berth.write({ 'broken/file': 'old' });
  const outgoing = request(await askFor('broken/file'), { method: 'PUT' }).on('error', () => {});
  outgoing.write(randomBytes(1_000_000));
  await expect.poll(() => namesIn('broken').length).toBe(2);
  await interrupt(outgoing);
  await expect.poll(() => namesIn('broken')).toEqual(['file']);
  expect(berth.read('broken/file')).toBe('old');
});

test.each([
  [{ 'content-length': 2 ** 30 }, 1],
  [{}, 20 * 2 ** 20 + 1],
])('an upload past the limit is refused (%o)', async (headers, size) => {
  berth.write({ 'limit/other': '' });
  const outgoing = request(await askFor('limit/big'), { method: 'PUT', headers }).on('error', () => {});
  outgoing.write(Buffer.alloc(size));
  expect(await new Promise((resolve) => outgoing.once('response', ({ statusCode }) => resolve(statusCode)))).toBe(413);
  outgoing.destroy();
  await expect.poll(() => namesIn('limit')).toEqual(['other']);
});
