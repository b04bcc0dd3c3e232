import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { githubApiUrl } from '../../server/features/git/forges/github.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { trustForges } from './certificate.ts';
import { departuresFrom } from './stand-in/description.ts';
import { githubRoutes } from './stand-in/github.ts';
import { gitlabRoutes } from './stand-in/gitlab.ts';
import { DERIVED_LOGIN, StandIn, TOKEN } from './stand-in/server.ts';
import { Checkout } from './support.ts';

const github = {
  kind: 'github',
  forge: new StandIn(),
  apiPath: '/api/v3',
  routes: githubRoutes,
  group: 'team',
  undescribed: [] as string[],
  email: '7+ada@users.noreply.github.forge.test',
};
const gitlab = {
  kind: 'gitlab',
  forge: new StandIn(),
  apiPath: '/api/v4',
  routes: gitlabRoutes,
  group: 'team/sub',
  undescribed: ['GET /user is not described', 'GET /projects/{id}/merge_requests/{noteable_id}/notes is not described'],
  email: 'commits@example.com',
};
const FORGES = [github, gitlab];
const sandboxed = needs('bwrap');

const berth = useBerth({ env: { BERTH_QUOTA_WORKSPACES: '100' } }, async (unstarted) => {
  for (const { kind, forge, apiPath, routes } of FORGES)
    await forge.start(`${kind}.forge.test`, apiPath, routes(forge));
  const authorities = join(unstarted.dir, 'authorities.pem');
  writeFileSync(authorities, FORGES.map(({ forge }) => forge.certificate.cert).join(''));
  trustForges(unstarted, authorities);
});
beforeAll(async () => {
  for (const { kind, forge } of FORGES)
    await berth.api('POST', '/api/git/connections', { url: forge.url, kind, token: TOKEN });
});
afterEach(() => {
  for (const { forge } of FORGES) forge.intercept = undefined;
});
afterAll(() => {
  for (const { forge } of FORGES) forge.stop();
});

async function changed({ kind, forge, group }: typeof github, name: string) {
  const work = await Checkout.create(berth.agent, `${kind}-${name}`, forge.repository(`${group}/${name}`));
  await work.commit();
  return work;
}

describe.for(FORGES)('the $kind stand-in', (standIn) => {
  const { kind, forge, apiPath, email } = standIn;

  sandboxed(
    'gets one request, also when its answer was lost, and gives its checks and every comment in pages',
    async () => {
      const work = await changed(standIn, 'app');
      expect(await work.sh('git log -1 --format="%an %ae"')).toBe(`Ada Lovelace ${email}\n`);
      forge.losesNextAnswer = true;
      const input = { title: 'A change', body: 'Why', draft: true };
      expect((await work.fail('open_pull_request', input)).code).toBe('E_UPSTREAM');
      expect(await work.open(input)).toMatchObject({ number: 1, action: 'updated', draft: true, base: 'main' });
      expect(forge.exchanges.filter(({ status }) => status === 201)).toHaveLength(1);
      const { recent }: any = (await berth.call('workspace_info', { workspace: work.workspace })).data;
      expect(recent[0]).toMatchObject({
        what: expect.stringContaining('open_pull_request A change'),
        outcome: expect.stringContaining(forge.url),
      });

      const { data, text } = await work.read();
      expect(data.checks.map(({ status }) => status)).toEqual(['failed', 'pending', 'passed']);
      expect(data.comments.slice(0, 2)).toMatchObject([
        { verdict: 'changes_requested' },
        { body: 'Too curt', path: 'README.md', line: 2 },
      ]);
      expect(Math.max(text.length, JSON.stringify(data).length)).toBeLessThan(30_000);
      let [count, truncated] = [data.comments.length, data.truncated];
      while (truncated) {
        const page = (await work.read({ number: 1, offset: Number(/offset (\d+)/.exec(truncated)![1]) })).data;
        [count, truncated] = [count + page.comments.length, page.truncated];
      }
      expect(count).toBe(72);
    },
  );

  sandboxed('has its rate limit explained, by git and by the tools', async () => {
    const work = await changed(standIn, 'limited');
    const reset = String(Math.floor(Date.now() / 1000) + 3600);
    forge.intercept = () =>
      kind === 'github'
        ? { status: 403, headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': reset } }
        : { status: 429, headers: { 'retry-after': '3600' } };
    const advice = /is rate limiting the token of owner's git connection .* Try again in \d\d minutes/;
    expect(await work.refused('git fetch')).toMatch(advice);
    expect(await work.fail('open_pull_request', { title: 'x' })).toMatchObject({
      code: 'E_BUSY',
      message: expect.stringMatching(advice),
    });
  });

  const variable = `BERTH_TEST_${kind.toUpperCase()}_OPENAPI`;
  sandboxed("agrees with the forge's published API description, as do Berth's requests", ({ skip }) => {
    skip(!process.env[variable], `needs ${variable}, the path of that description`);
    expect(new Set(forge.exchanges.map(({ route }) => route))).toEqual(new Set(Object.keys(standIn.routes(forge))));
    expect(departuresFrom(process.env[variable]!, apiPath, forge.exchanges)).toEqual(standIn.undescribed);
  });
});

sandboxed('GitLab is sent no quick action, and its LFS token and cookies stay outside', async () => {
  const work = await changed(gitlab, 'quick');
  await work.open({ title: 'Quick', body: '/merge\r\nText\r/approve now\n/usr/bin/env stays' });
  expect(gitlab.forge.exchanges.at(-1)!.body.description).toBe('\\/merge\nText\n\\/approve now\n/usr/bin/env stays');
  const reply = await work.sh(
    `curl -si -u "berth:$BERTH_GIT_PASS" -d '{}' $(git remote get-url origin)/info/lfs/objects/batch`,
  );
  expect(reply).toContain('gitlab-lfs/objects');
  for (const hidden of [DERIVED_LOGIN, 'session=']) expect(reply).not.toContain(hidden);
});

sandboxed('a reply that echoes the token, or that refuses one kind of check, is passed on without it', async () => {
  const work = await changed(github, 'echo');
  await work.open({ title: 'Echo' });
  github.forge.intercept = ({ url }) => (url!.includes('check-runs') ? { status: 403 } : undefined);
  expect((await work.read()).data.checks).toMatchObject([{ name: 'check runs', status: 'unknown' }, { name: 'lint' }]);
  github.forge.intercept = ({ headers }) => ({
    status: 422,
    body: { message: `Not ${headers.authorization} or ${TOKEN}` },
  });
  const pushed = await work.sh(
    'curl -s -u "berth:$BERTH_GIT_PASS" "$(git remote get-url origin)/info/refs?service=git-upload-pack"',
  );
  for (const text of [(await work.fail('read_pull_request')).message, pushed]) {
    expect(text).toContain('withheld-by-berth');
    for (const form of [TOKEN, btoa(`ada:${TOKEN}`)]) expect(text).not.toContain(form);
  }
});

sandboxed('a push to the branch of creation is refused while the default branch cannot be learnt', async () => {
  const work = await Checkout.create(berth.agent, 'unsure', `${github.forge.repository('team/unsure')}#main`);
  await work.commit();
  github.forge.intercept = ({ url }) => (url!.startsWith('/api/') ? { status: 500 } : undefined);
  expect(await work.refused('git push')).toContain('failed with HTTP 500');
});

sandboxed(
  "open_pull_request obeys a policy's rule on git push, and a viewer reads only through a lent connection",
  async () => {
    const work = await changed(github, 'policy');
    const { workspace } = work;
    const { number } = await work.open({ title: 'Policy' });
    await berth.api('PATCH', '/api/policy', { workspace, changes: { rules: [{ tier: 'deny', command: 'git push' }] } });
    expect((await work.fail('open_pull_request', { title: 'Again' })).message).toContain(
      'The policy forbids "git push"',
    );

    const viewer = new Checkout((await addPerson(berth, 'vi', 'viewer')).agent, workspace);
    await berth.api('PUT', '/api/workspaces/:workspace/members/:member', { workspace, member: 'vi' });
    expect((await viewer.fail('read_pull_request')).code).toBe('E_DISABLED');
    await berth.api('PUT', '/api/git/connections/:name/workspaces/:workspace', {
      name: 'github.forge.test',
      workspace,
    });
    expect((await viewer.read()).data.number).toBe(number);
    expect((await viewer.fail('open_pull_request', { title: 'Mine' })).code).toBe('E_DENIED');
  },
);

test('brokering a secret to a connected forge comes with a warning', async () => {
  const input = { name: 'FORGE_TOKEN', value: 'another-token', hosts: [new URL(gitlab.forge.url).host] };
  expect((await berth.api('PUT', '/api/secrets/:name', input)).warning).toContain('no push rule applies');
});

describe('adding a connection', () => {
  const add = (input: object) =>
    berth.api('POST', '/api/git/connections', {
      url: github.forge.url,
      kind: 'github',
      token: TOKEN,
      name: 'other',
      ...input,
    });

  test('refuses a private host that is not listed, a wrong address, and plain HTTP from a member', async () => {
    const { port } = new URL(github.forge.url);
    await expect(add({ url: `https://unlisted.test:${port}` })).rejects.toThrow(/private.*Nothing was stored/s);
    await expect(add({ kind: 'gitlab', url: `${github.forge.url}/team/app.git` })).rejects.toThrow(
      "the forge's own address",
    );
    await expect(add({ kind: undefined })).rejects.toThrow('which kind');
    await expect(add({ url: `https://ada:${TOKEN}@github.forge.test` })).rejects.toThrow('no login');
    await expect(add({ name: 'gitlab.forge.test' })).rejects.toThrow('Choose another name');
    await expect(add({ repositories: ['app'] })).rejects.toThrow('team/app');
    const { api } = await addPerson(berth, 'bo');
    await expect(
      api('POST', '/api/git/connections', { url: 'http://github.forge.test', kind: 'github', token: TOKEN }),
    ).rejects.toThrow('Only an owner');
    expect((await berth.api('GET', '/api/git/connections')).connections).toHaveLength(2);
    expect(JSON.stringify(berth.auditEntries())).not.toContain(TOKEN);
  });

  test('stops at 20 for a member, who can still replace a token', async () => {
    await berth.api('POST', '/api/members', { name: 'many', role: 'member' });
    for (let index = 0; index < 20; index++) await add({ member: 'many', name: `n${index}` });
    await expect(add({ member: 'many' })).rejects.toThrow('may have 20');
    await add({ member: 'many', name: 'n0' });
  });

  test("finds the API of GitHub's own hosts", () => {
    expect(['https://github.com', 'https://acme.ghe.com'].map(githubApiUrl)).toEqual([
      'https://api.github.com',
      'https://api.acme.ghe.com',
    ]);
  });
});
