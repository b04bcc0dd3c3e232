import { afterAll, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { GIT_HOST, startGitServer } from '../workspaces/git-server.ts';
import { foldersOnDisk, view } from '../workspaces/support.ts';
import { built, GATE, heldAtGate, INSTALL, logOf, poolHas, templateOf } from './support.ts';

const git = await startGitServer();
afterAll(() => git.close());
git.commit({ 'package-lock.json': '1' });

const app = { git_url: git.url('app.git'), setup: `${GATE}\n${INSTALL}`, prebuild: true };
const berth = useBerth({
  env: { BERTH_NETWORK_PRIVATE_HOSTS: GIT_HOST, BERTH_QUOTA_WORKSPACES: '50' },
  config: { templates: { app } },
});
const create = (name: string, more = {}) => berth.call('create_workspace', { name, template: 'app', ...more });
const tip = () => git.git('rev-parse', 'HEAD').toString();

test('workspaces that are asked for during the first build wait for it, and share no later write', async () => {
  const names = ['a', 'b', 'c'];
  const creations = Promise.all(names.map((name) => create(name)));
  const { release } = await heldAtGate(berth);
  await expect.poll(async () => (await berth.call('list_workspaces')).text.match(/creating/g)?.length).toBe(3);
  expect((await templateOf(berth, 'app')).latestBuild).toMatchObject({ state: 'running', reason: 'first' });
  release();
  for (const { text } of await creations) expect(text).toMatch(/copy of the template's build.*on branch main/s);

  const log = await logOf(berth, 'a');
  expect(log).toMatch(/^\d+\n$/);
  await berth.sh('echo mine | tee -a node_modules/log ~/.toolrc', { workspace: 'a' });
  for (const workspace of ['b', 'c'])
    expect(await berth.sh('cat node_modules/log ~/.toolrc', { workspace })).toBe(`${log}settings\n`);
  expect((await berth.call('list_workspaces')).data.workspaces.map(({ name }) => name)).toEqual(['default', ...names]);
});

test('a change to the template in the configuration builds it again, and the old build goes', async () => {
  const [before, folders] = [await built(berth, 'app'), foldersOnDisk(berth)];
  app.setup = INSTALL;
  berth.configure({ templates: { app } });
  expect(await built(berth, 'app', before.id)).toMatchObject({ state: 'ready', reason: 'template' });
  await expect.poll(() => foldersOnDisk(berth).filter((id) => folders.includes(id))).toHaveLength(3);
});

test("a copy is brought to the branch's tip, even after a forced push, with no set-up", async () => {
  const before = await built(berth, 'app');
  await create('before');
  git.git('commit', '--amend', '-qm', 'Rewritten');
  git.commit({ 'new.txt': 'new\n' });
  const { text, data } = await create('moved');
  expect(text).toContain(`to the branch's tip, ${tip().slice(0, 10)}`);
  expect(data).toMatchObject({ git: { branch: 'main', uncommitted: 0, unpushed: 0 } });
  expect(await berth.sh('git rev-parse HEAD; cat new.txt', { workspace: 'moved' })).toBe(`${tip()}new\n`);
  expect(await logOf(berth, 'moved')).toBe(await logOf(berth, 'before'));
  expect((await templateOf(berth, 'app')).latestBuild?.id).toBe(before.id);
});

test('a changed lock file runs set-up in the workspace that finds it, and builds the template for the next', async () => {
  const before = await built(berth, 'app');
  git.commit({ 'package-lock.json': '2' });
  expect((await create('finder')).text).toMatch(/Lock files have changed.*set-up command succeeded/s);
  expect(await logOf(berth, 'finder')).toMatch(/^\d+\n\d+\n$/);
  expect(await built(berth, 'app', before.id)).toMatchObject({ reason: 'locks', commit: tip().trim() });
  expect((await create('next')).data.setup).toBeUndefined();
});

test('another git_url is set up afresh, and the same one is not', async () => {
  expect((await create('other', { git_url: git.url('app.git#next') })).data.setup).toMatchObject({ exitCode: 0 });
  expect((await create('same', { git_url: app.git_url })).text).toContain("copy of the template's build");
});

test('a failed build is shown, leaves nothing, and the last good one stays in use', async () => {
  const [good, folders] = [await built(berth, 'app'), foldersOnDisk(berth)];
  git.commit({ broken: '' });
  const { exitCode, stdout, stderr } = await berth.cli('template', 'build', 'app');
  expect([exitCode, stdout]).toEqual([1, 'The build failed: setup failed (exit code 3)\n']);
  expect(stderr).toMatch(/==> clone.*==> setup\nno such package/s);
  expect(foldersOnDisk(berth)).toEqual(folders);
  expect(await templateOf(berth, 'app')).toMatchObject({
    latestBuild: { state: 'failed' },
    goodBuild: { id: good.id },
  });
  expect((await berth.cli('template', 'list')).stdout).toMatch(/^app .*failed.*the last good one is in use/m);
  expect((await create('lucky')).text).toContain('A later build failed');
  expect(await logOf(berth, 'lucky')).toBe(await logOf(berth, 'next'));
});

test('with no good build, a workspace is set up afresh and says how that went', async () => {
  await berth.api('PUT', '/api/templates/:name', { name: 'bad', ...app });
  expect((await create('unlucky', { template: 'bad' })).text).toMatch(/no good build.*no such package/s);
  expect(await view(berth, 'unlucky')).toMatchObject({ setupFailure: 'setup failed (exit code 3)' });
  git.git('rm', '-q', 'broken');
  git.git('commit', '-qm', 'Mend');
});

test('a failed build is tried again, and lock files are checked, with nobody asking', async () => {
  berth.env.BERTH_PREBUILD_CHECK_MINUTES = '0.01';
  await berth.restart('SIGTERM');
  await expect.poll(async () => (await templateOf(berth, 'bad')).goodBuild?.reason).toBe('retry');
  await berth.api('DELETE', '/api/templates/:name', { name: 'bad' });
  await expect.poll(async () => (await templateOf(berth, 'app')).goodBuild?.reason).toBe('retry');
  git.commit({ 'Cargo.lock': '1' });
  await expect.poll(async () => (await templateOf(berth, 'app')).goodBuild?.commit).toBe(tip().trim());
});

test('a devcontainer.json is installed once, and each copy gets its variables and its start command', async () => {
  const file = {
    containerEnv: { STAGE: 'dev' },
    postCreateCommand: 'echo $RANDOM$RANDOM $STAGE >> ~/created',
    postStartCommand: 'echo started >> ~/started',
  };
  git.commit({ '.devcontainer.json': JSON.stringify(file) });
  await berth.api('PUT', '/api/templates/:name', { name: 'dev', git_url: app.git_url, devcontainer: true, pool: 1 });
  await poolHas(berth, 'dev', 1);
  await Promise.all(['dev-1', 'dev-2'].map((name) => create(name, { template: 'dev' })));
  const look = 'until [ -s ~/started ]; do sleep 0.05; done; echo $STAGE; cat ~/created ~/started';
  const seen = await berth.sh(look, { workspace: 'dev-1' });
  expect(seen).toMatch(/^dev\n\d+ dev\nstarted\n$/);
  expect(await berth.sh(look, { workspace: 'dev-2' })).toBe(seen);
  await create('plain', { template: 'dev', devcontainer: false });
  await berth.sh('[ ! -e ~/created ]', { workspace: 'plain' });
  await berth.api('DELETE', '/api/templates/:name', { name: 'dev' });
});

test('a kill in the middle of a build leaves nothing of it, and it is run again', async () => {
  await berth.api('PUT', '/api/templates/:name', { name: 'slow', setup: GATE, prebuild: true });
  const first = await heldAtGate(berth);
  berth.env.BERTH_PREBUILD_CHECK_MINUTES = '0';
  await berth.restart();
  await expect.poll(() => foldersOnDisk(berth)).not.toContain(first.id);
  (await heldAtGate(berth)).release();
  expect(await built(berth, 'slow')).toMatchObject({ state: 'ready', reason: 'first' });
});

test('with its branch gone, a workspace is made at the built commit and says that it may be behind', async () => {
  git.git('branch', '-m', 'main', 'gone');
  expect((await create('renamed')).text).toMatch(/may be behind.*no such branch/s);
  await berth.sh('test -s node_modules/log', { workspace: 'renamed' });
});
