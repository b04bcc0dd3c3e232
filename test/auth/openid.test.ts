import { exportJWK, generateKeyPair } from 'jose';
import Provider from 'oidc-provider';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { useChromium } from '../support/chromium.ts';
import { cookieFrom, postForm } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { serve } from './stand-ins.ts';

let provider: Provider;
/** Whom the team's provider signs in next, without asking. */
let account = { sub: '', email: '', email_verified: true };

const site = await serve(async (request, response) => {
  if (!request.url!.startsWith('/interaction/')) return provider.callback()(request, response);
  const grant = new provider.Grant({ accountId: account.sub, clientId: 'berth' });
  grant.addOIDCScope('openid email');
  const result = { login: { accountId: account.sub }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
});
afterAll(site.close);

const berth = useBerth({
  env: {
    BERTH_OPENID_ISSUER: site.url,
    BERTH_OPENID_CLIENT_ID: 'berth',
    BERTH_OPENID_CLIENT_SECRET: 'a secret',
    BERTH_OPENID_DOMAINS: '@Team.test',
  },
});
const { visitor } = useChromium();

beforeAll(async () => {
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  provider = new Provider(site.url, {
    clients: [
      { client_id: 'berth', client_secret: 'a secret', redirect_uris: [`${berth.url}/sign-in/openid/callback`] },
    ],
    claims: { email: ['email', 'email_verified'] },
    findAccount: (_context, accountId) => ({ accountId, claims: () => account }),
    features: { devInteractions: { enabled: false } },
    jwks: { keys: [await exportJWK(privateKey)] },
    cookies: { keys: ['key'] },
    ttl: { Interaction: 600, Session: 600, Grant: 600, AccessToken: 600, IdToken: 600 },
  });
  await berth.api('POST', '/api/members', { name: 'ada', email: 'ada@example.test' });
});

/** What the browser shows in the end. */
async function signInAs(sub: string, email: string, { verified = true, from = `${berth.url}/api/session` } = {}) {
  account = { sub, email, email_verified: verified };
  const page = await visitor();
  await page.goto(from);
  const before = page.url();
  await page.getByRole('button', { name: 'Continue with 127.0.0.1' }).click();
  await page.waitForURL((url) => url.href !== before);
  return page.locator('body').innerText();
}

needs('chromium')('a member is found by a verified address once, and from then on by their account', async () => {
  expect(await signInAs('1', 'ada@example.test', { verified: false })).toContain('no verified email address');
  expect(await signInAs('1', 'Ada@example.test')).toContain('"name":"ada"');
  expect(await signInAs('1', 'renamed@example.test')).toContain('"name":"ada"');
  expect(await signInAs('2', 'ada@example.test')).toContain('tied to another account');
});

needs('chromium')('people of a listed domain join as viewers, under a free name, and nobody else does', async () => {
  expect(await signInAs('3', 'owner@team.test')).toContain('"name":"owner2","role":"viewer"');
  expect(await signInAs('4', 'bo@not-team.test')).toContain('is not a member here');
});

needs('chromium')('an invitation link ties any account to its member, once', async () => {
  const { invitation } = await berth.api('POST', '/api/members', { name: 'cy' });
  expect(await signInAs('1', '', { from: invitation.url })).toContain('already signs in as ada');
  await signInAs('5', 'cy@elsewhere.test', { verified: false, from: invitation.url });
  expect(await signInAs('5', 'cy@elsewhere.test', { verified: false })).toContain('"name":"cy"');
  expect((await fetch(invitation.url)).status).toBe(404);
});

needs('chromium')('another try after a failure, and after a reload, still carries the invitation', async () => {
  const { invitation } = await berth.api('POST', '/api/members', { name: 'di' });
  const page = await visitor();
  const tryProvider = () => page.getByRole('button', { name: 'Continue with 127.0.0.1' }).click();
  await page.goto(invitation.url);
  await signInAs('7', 'eve@team.test');
  await tryProvider();
  await page.getByText('already signs in as eve').waitFor();
  await page.reload();
  await page.context().clearCookies({ name: /^_session/ });
  account = { sub: '6', email: '', email_verified: false };
  await tryProvider();
  await page.getByRole('button', { name: 'Account of di' }).waitFor();
});

test('a callback that this browser did not start, or with a made-up code, signs nobody in', async () => {
  const started = await postForm(`${berth.url}/sign-in/openid`, {});
  const state = new URL(started.headers.get('location')!).searchParams.get('state')!;
  const callback = `${berth.url}/sign-in/openid/callback?${new URLSearchParams({ code: 'made-up', state, iss: site.url })}`;
  const responses = [await fetch(callback), await fetch(callback, { headers: { cookie: cookieFrom(started) } })];
  expect(responses.map(({ status }) => status)).toEqual([403, 502]);
  expect(responses.map(cookieFrom).join()).not.toContain('berth_session');
  await expect.poll(() => berth.output).toContain('invalid_grant');
});
