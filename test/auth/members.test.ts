import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { localPath } from '../../server/features/members/forms.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson, cookieFrom, PASSWORD, postForm } from '../support/people.ts';
import { changeDatabase, ping } from './oauth-client.ts';

const berth = useBerth();

const signIn = (name: string, password = PASSWORD, headers = {}) =>
  postForm(`${berth.url}/sign-in`, { name, password }, headers);
const whoHas = async (cookie: string) =>
  ((await (await fetch(`${berth.url}/api/session`, { headers: { cookie } })).json()) as any).member?.name;

test('the banner has a link that sets the password once, and leads to the console', async () => {
  const link = /Console +(\S+\/invite\/\S+)/.exec(berth.output)![1]!;
  for (const _unfurling of [1, 2]) expect((await fetch(link)).status).toBe(200);
  expect(await (await postForm(link, { password: 'short' })).text()).toContain('needs 12 characters');

  const racing = await Promise.all([1, 2].map(() => postForm(link, { password: PASSWORD })));
  expect(racing.map(({ status }) => status).sort()).toEqual([303, 404]);
  const accepted = racing.find(({ status }) => status === 303)!;
  expect(accepted.headers.get('location')).toBe('/console');

  await berth.restart();
  expect(berth.output).toContain(`Console     ${berth.url}/console\n`);
  expect(await whoHas(cookieFrom(accepted))).toBe('owner');
  const stored = ['berth.db', 'berth.db-wal'].map((file) => readFileSync(join(berth.dataDir, file), 'latin1'));
  const secrets = [PASSWORD, link.split('/').at(-1)!, cookieFrom(accepted).split('=')[1]!];
  const kept = stored.join() + JSON.stringify(berth.auditEntries());
  expect(secrets.filter((secret) => kept.includes(secret))).toEqual([]);
});

test('the command line adds, changes, lists and removes a member, each with effect at once', async () => {
  const { stdout } = await berth.cli('member', 'add', ' Ada ', '--role', 'Viewer', '--email', 'Ada@Example.test');
  const cookie = cookieFrom(await postForm(/http\S+/.exec(stdout)![0], { password: PASSWORD }));
  const { secret } = await berth.api('POST', '/api/tokens', { name: 'agent', member: 'ada' });
  const agent = await berth.connect(secret);
  expect(await agent.toolNames()).not.toContain('write_text_file');
  await berth.cli('member', 'set', 'ada', '--role', 'member');
  expect(await agent.toolNames()).toContain('write_text_file');
  expect((await berth.cli('member', 'list')).stdout).toMatch(/^ada +member +ada@example.test +password +20/m);
  expect(await whoHas(cookieFrom(await signIn(' ADA@example.test ')))).toBe('ada');

  await berth.cli('member', 'remove', 'ada');
  await berth.api('POST', '/api/members', { name: 'ada' });
  expect([await whoHas(cookie), (await ping(berth, secret)).status]).toEqual([undefined, 401]);
  expect((await signIn('ada')).status).toBe(401);
});

test.each([
  ['POST', '/api/members', { name: 'OWNER' }, 'E_EXISTS'],
  ['POST', '/api/members', { name: 'two words' }, 'E_INVALID_ARGUMENT'],
  ['POST', '/api/members', { name: 'bo', role: 'admin' }, 'E_INVALID_ARGUMENT'],
  ['PATCH', '/api/members/owner', { role: 'member' }, 'E_CONFLICT'],
  ['DELETE', '/api/members/owner', undefined, 'E_CONFLICT'],
  ['DELETE', '/api/members/nobody', undefined, 'E_NOT_FOUND'],
])('%s %s %j is refused', async (method, path, body, code) => {
  await expect(berth.rawApi(method, path, body)).rejects.toMatchObject({ code });
});

test('a link ends when it is replaced or a week old, and using one signs the other browsers out', async () => {
  const cy = await addPerson(berth, 'cy');
  const invite = async () => (await berth.api('POST', '/api/members/:member/invitation', { member: 'cy' })).url;
  const [replaced, old] = [await invite(), await invite()];
  expect((await fetch(replaced)).status).toBe(404);
  changeDatabase(berth, 'UPDATE invitations SET expires_at = expires_at - 7 * 86400000');
  expect((await postForm(old, { password: PASSWORD })).status).toBe(404);

  await postForm(await invite(), { password: 'cafe\u0301 au lait, twice' });
  expect(await whoHas(cy.cookie)).toBeUndefined();
  expect([(await signIn('cy')).status, (await signIn('cy', 'caf\u00e9 au lait, twice')).status]).toEqual([401, 303]);
});

describe('a sign-in', () => {
  test('ends by signing out, by a change of password elsewhere, by an owner, or after two weeks', async () => {
    const di = await addPerson(berth, 'di');
    const elsewhere = cookieFrom(await signIn('di'));
    const change = (currentPassword: string) =>
      di.api('PUT', '/api/session/password', { currentPassword, password: PASSWORD });
    await expect(change('wrong')).rejects.toMatchObject({ code: 'E_DENIED' });
    expect(await whoHas(elsewhere)).toBe('di');
    await change(PASSWORD);
    expect([await whoHas(elsewhere), await whoHas(di.cookie)]).toEqual([undefined, 'di']);
    expect(JSON.stringify(berth.auditEntries())).not.toContain(PASSWORD);

    for (const end of [
      () => di.api('DELETE', '/api/session'),
      () => berth.cli('member', 'sign-out', 'di'),
      () => changeDatabase(berth, 'UPDATE sessions SET expires_at = expires_at - 14 * 86400000'),
    ]) {
      di.cookie = cookieFrom(await signIn('di'));
      expect(await whoHas(di.cookie)).toBe('di');
      await end();
      expect(await whoHas(di.cookie)).toBeUndefined();
    }
  });

  test("is taken from Berth's own page only", async () => {
    for (const origin of ['http://app.localhost', 'null'])
      expect((await signIn('di', PASSWORD, { origin })).status).toBe(403);
  });

  test('has a __Host- cookie over HTTPS, where a cookie without the prefix counts for nothing', async () => {
    const secure = { 'x-forwarded-proto': 'https', origin: berth.url.replace('http', 'https') };
    const response = await signIn('di', PASSWORD, secure);
    expect(response.headers.get('set-cookie')).toMatch(
      /^__Host-berth_session=\S+; Max-Age=\d+; Path=\/; HttpOnly; Secure; SameSite=Lax$/,
    );
    const status = async (cookie: string) =>
      (await fetch(`${berth.url}/api/session`, { headers: { ...secure, cookie } })).status;
    const cookie = cookieFrom(response);
    expect([await status(cookie), await status(cookie.replace('__Host-', ''))]).toEqual([200, 401]);
  });

  test('returns to a path on this server, whatever it is given', () => {
    expect(localPath('/approvals/1?a=b%20c')).toBe('/approvals/1?a=b%20c');
    const piece = fc.constantFrom(
      '/',
      '\\',
      '.',
      '..',
      '%2e',
      '\t',
      '\n',
      '@',
      ':',
      'https:',
      'other.test',
      '?',
      '#',
      'é',
    );
    const property = fc.property(fc.string({ unit: piece }), (wanted) => {
      expect(new URL(localPath(wanted), 'https://own.test/sign-in').origin).toBe('https://own.test');
      expect(localPath(wanted)).toMatch(/^\/[!-~]*$/);
    });
    fc.assert(property, { seed: 5, numRuns: 2000 });
  });

  test('is refused alike for a wrong name and a wrong password, and not tried without end', async () => {
    const pageFor = async (name: string) => (await (await signIn(name, 'wrong')).text()).replace(`value="${name}"`, '');
    expect(await pageFor('nobody')).toBe(await pageFor('di'));
    const responses = await Promise.all(Array.from({ length: 41 }, () => signIn('di', 'guess')));
    expect(Number(responses.find(({ status }) => status === 429)?.headers.get('retry-after'))).toBeGreaterThan(0);
  });
});
