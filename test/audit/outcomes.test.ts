import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';

const berth = useBerth();
const latest = (event: string) => berth.auditEntries().findLast((entry) => entry.event === event);
const share = async (path: string) => (await berth.call('share_file', { path })).data.url;

test('a policy change is logged as what was added and removed', async () => {
  const [kept, old, added] = ['ls', 'git push', 'rm -rf'].map((each) => ({ tier: 'ask', command: [each] }));
  await berth.api('PATCH', '/api/policy', { changes: { rules: [kept, old], tools: { browser: 'ask' } } });
  await berth.api('PATCH', '/api/policy', { changes: { rules: [kept, added], tools: { browser: 'deny' } } });
  expect(latest('api')!.input).toEqual({
    added: { rules: [added], tools: { browser: 'deny' } },
    removed: { rules: [old], tools: { browser: 'ask' } },
  });
});

test.each(['one/a.txt', 'one/empty.txt', 'one'])('a download of %s is logged as ok', async (path) => {
  berth.write({ 'one/a.txt': 'a', 'one/empty.txt': '' });
  await (await fetch(await share(path))).arrayBuffer();
  expect(latest('file.download')).toMatchObject({ outcome: 'ok', input: { path } });
});

test('a download of a file that is gone is logged as failed', async () => {
  berth.write({ 'gone.txt': 'a' });
  const url = await share('gone.txt');
  await berth.call('delete_path', { path: 'gone.txt' });
  expect((await fetch(url)).status).toBe(404);
  expect(latest('file.download')).toMatchObject({ outcome: 'E_NOT_FOUND', input: { path: 'gone.txt' } });
});

test('a download is cut when its link is withdrawn, and is logged as broken off', async () => {
  berth.write({ 'large.bin': Buffer.alloc(48 * 2 ** 20, randomBytes(64)) });
  const response = await fetch(await share('large.bin'));
  const { links } = await berth.api('GET', '/api/workspaces/:workspace/links', { workspace: 'default' });
  const { id } = links.find(({ path }) => path === 'large.bin')!;
  await berth.api('DELETE', '/api/workspaces/:workspace/links/:id', { workspace: 'default', id });
  await expect(response.arrayBuffer()).rejects.toThrow();
  await expect
    .poll(() => latest('file.download'))
    .toMatchObject({ outcome: expect.stringMatching(/^E_/), input: { brokeOffAfterBytes: expect.any(Number) } });
});
