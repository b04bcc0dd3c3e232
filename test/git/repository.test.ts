import { describe, expect, test } from 'vitest';
import { listingOf } from '../../server/kernel/calls/catalog.ts';
import { declaredSurface } from '../api/declared.ts';
import { useBerth } from '../support/berth.ts';
import { Checkout } from './support.ts';

const berth = useBerth({ env: { BERTH_QUOTA_WORKSPACES: '100' } });
const INIT = 'git init -qb main . && git config user.name Test && git config user.email test@example.com';

const info = async ({ workspace }: Checkout): Promise<any> => (await berth.call('workspace_info', { workspace })).data;

describe('workspace_info', () => {
  test('gives the branch, what is uncommitted or unpushed, and the guides, with no connection', async () => {
    const work = await Checkout.create(berth.agent, 'info');
    expect(await info(work)).not.toHaveProperty('git');
    await work.sh(`${INIT} && git remote add origin https://robot:hunter2@example.com/team/app.git`);
    expect((await info(work)).git).toMatchObject({
      branch: 'main',
      unpushed: 0,
      remote: 'https://example.com/team/app.git',
    });
    await work.sh(
      'mkdir web && touch web/AGENTS.md CLAUDE.md && git add . && git commit -qm One && git switch -qc topic',
    );
    await work.commit();
    await work.sh("git switch -q main && echo 1 > CLAUDE.md && git stash -q && touch '# odd' $'two\\nlines'");
    expect(await info(work)).toMatchObject({
      git: { branch: 'main', uncommitted: 2, unpushed: 2, stashes: 1, canPush: false },
      guides: ['CLAUDE.md', 'web/AGENTS.md'],
      aboutGuides: expect.stringContaining("The repository's own words"),
    });
    await work.sh('git switch -q --detach');
    expect((await info(work)).git.branch).toBeNull();
  });

  test("finds repositories in the top's own folders, and goes on without one that is broken", async () => {
    const work = await Checkout.create(berth.agent, 'several');
    await work.sh(`for name in api web; do mkdir $name && (cd $name && ${INIT}); done; mkdir -p bad/.git`);
    expect(await info(work)).toMatchObject({ git: { path: 'api' }, otherRepositories: [{ path: 'web' }] });
  });

  test("runs no program that a repository's configuration names", async () => {
    const work = await Checkout.create(berth.agent, 'programs');
    await work.sh(`${INIT} && echo '* filter=x' > .gitattributes && git add . && git commit -qm One &&
      git config filter.x.clean 'touch ~/filtered; cat' && git config filter.x.required true &&
      git config core.fsmonitor 'touch ~/monitored; false' && touch -d 2001-01-01 .gitattributes`);
    expect((await info(work)).git.uncommitted).toBe(0);
    expect(await work.sh('ls ~')).toBe('');
    expect(await work.sh('git status -s; ls ~')).toBe('filtered\nmonitored\n');
  });
});

test('deleting a workspace says what was never pushed, also of one that is stopped', async () => {
  const work = await Checkout.create(berth.agent, 'unpushed');
  await work.sh(`${INIT} && touch loose`);
  await work.commit();
  const warning = 'Work that was never pushed: 1 unpushed commit and 1 uncommitted change.';
  expect(await berth.call('delete_workspace', { name: 'unpushed' })).toMatchObject({
    text: expect.stringContaining(warning),
    data: { warning },
  });
  await berth.cli('workspace', 'recover', 'unpushed');
  await berth.call('create_workspace', { name: 'unpushed-fork', from_workspace: 'unpushed' });
  await berth.api('POST', '/api/workspaces/:workspace/stop', { workspace: 'unpushed-fork' });
  expect((await berth.cli('workspace', 'delete', 'unpushed-fork')).stdout).toContain(warning);
  await Checkout.create(berth.agent, 'empty');
  expect((await berth.call('delete_workspace', { name: 'empty' })).data).not.toHaveProperty('warning');
});

test("the console's view of a workspace does not wake it", async () => {
  const work = await Checkout.create(berth.agent, 'resting');
  const where = { workspace: 'resting' };
  const shown = async () => (await berth.api('GET', '/api/workspaces/:workspace/git', where)).repositories;
  await work.sh(INIT);
  expect(await shown()).toMatchObject([{ branch: 'main' }]);
  await berth.api('POST', '/api/workspaces/:workspace/stop', where);
  expect(await shown()).toMatchObject([{ branch: 'main' }]);
  expect((await berth.api('GET', '/api/workspaces/:workspace', where)).status).toBe('stopped');
});

test('tools/list is at most 36 KB with the pull request tools and all others', async () => {
  const listed = (await declaredSurface()).tools.filter(({ tool }) => !tool.compact).map(listingOf);
  expect(listed.map(({ name }) => name)).toContain('open_pull_request');
  expect(Buffer.byteLength(JSON.stringify(listed))).toBeLessThanOrEqual(36_000);
});
