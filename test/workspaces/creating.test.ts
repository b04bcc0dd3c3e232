import { spawnSync } from 'node:child_process';
import { afterAll, describe, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { GIT_HOST, GIT_PASSWORD, startGitServer } from './git-server.ts';
import { foldersOnDisk, statusOf, view } from './support.ts';

const git = await startGitServer();
afterAll(() => git.close());

const berth = useBerth({
  env: { BERTH_NETWORK_PRIVATE_HOSTS: GIT_HOST, BERTH_QUOTA_WORKSPACES: '50' },
  config: {
    templates: {
      app: { description: 'The app, built', git_url: git.url('app.git'), setup: 'sh build.sh', env: { STAGE: 'test' } },
      private: { git_url: git.url('private.git', GIT_PASSWORD), ttl_minutes: 60 },
      offline: { network: 'none' },
      broken: { setup: 'echo half > half.txt; echo no such package >&2; exit 3' },
      slow: { setup: 'sleep 600', setup_timeout_minutes: 0.01 },
      endless: { setup: 'sleep 600' },
    },
  },
});

const minutesUntil = (time: string) => Math.round((Date.parse(time) - Date.now()) / 60_000);

async function failsLeavingNothing(args: Record<string, unknown>) {
  const before = foldersOnDisk(berth);
  const error = await berth.fail('create_workspace', { name: 'doomed', ...args });
  expect(foldersOnDisk(berth)).toEqual(before);
  expect(await statusOf(berth, 'doomed')).toBeUndefined();
  return error;
}

describe('an empty workspace', () => {
  test('has files of its own, and lasts a day', async () => {
    const { data } = await berth.call('create_workspace', { name: ' Scratch ' });
    expect(data.name).toBe('scratch');
    expect(minutesUntil(data.expiresAt)).toBe(24 * 60);
    await berth.call('write_text_file', { workspace: 'scratch', path: 'a.txt', content: 'mine' });
    expect((await berth.fail('read_text_file', { path: 'a.txt' })).code).toBe('E_NOT_FOUND');
    expect((await berth.call('workspace_info', { workspace: 'scratch' })).data.expiresAt).toBe(data.expiresAt);
    expect((await berth.call('list_workspaces')).text).toContain('scratch: running, created by owner, expires');
  });

  test('of calls that race for a name, one wins', async () => {
    const replies = await Promise.all([1, 2, 3].map(() => berth.attempt('create_workspace', { name: 'race' })));
    expect(replies.map(({ data }) => data.code ?? 'ok').sort()).toEqual(['E_EXISTS', 'E_EXISTS', 'ok']);
  });

  test.each([
    [{ name: '../up' }, 'E_INVALID_ARGUMENT', 'letters, digits'],
    [{ name: 'default' }, 'E_EXISTS', 'is taken'],
    [{ template: 'constructor' }, 'E_NOT_FOUND', 'Yours are: app, private'],
    [{ ttl_minutes: 1e9 }, 'E_INVALID_ARGUMENT', 'BERTH_MAX_TTL_MINUTES'],
    [{ git_url: '--upload-pack=touch' }, 'E_INVALID_ARGUMENT', 'expected an address'],
    [{ git_url: 'file:///tmp/repository' }, 'E_INVALID_ARGUMENT', 'expected an address'],
    [{ from_workspace: 'nowhere' }, 'E_NOT_FOUND', 'no workspace "nowhere"'],
    [{ from_workspace: 'default', template: 'app' }, 'E_INVALID_ARGUMENT', 'Leave out template'],
  ])('%j is refused', async (args, code, words) => {
    expect(await failsLeavingNothing(args)).toMatchObject({ code, message: expect.stringContaining(words) });
  });
});

describe('from a repository', () => {
  test('a template with a git URL gives passing tests in two calls', async () => {
    expect(berth.agent.client.getInstructions()).toContain('app (The app, built)');
    await berth.call('create_workspace', { name: 'two-calls', template: 'app' });
    const output = await berth.sh('node --test && echo $STAGE', { workspace: 'two-calls' });
    expect(output).toMatch(/pass 1\n.*fail 0\n.*\ntest\n$/s);
  });

  test('#branch is checked out', async () => {
    await berth.call('create_workspace', { name: 'branch', git_url: git.url('app.git#next') });
    expect(await berth.sh('git branch --show-current; cat next.txt', { workspace: 'branch' })).toBe(
      'next\nfrom next\n',
    );
  });

  test('a password is used, and then kept nowhere', async () => {
    const fromTemplate = await berth.call('create_workspace', { name: 'locked', template: 'private' });
    const given = await berth.call('create_workspace', {
      name: 'given',
      git_url: git.url('private.git', GIT_PASSWORD),
    });
    expect(minutesUntil(fromTemplate.data.expiresAt)).toBe(60);
    expect(await berth.sh('git remote get-url origin', { workspace: 'given' })).toBe(`${git.url('private.git')}\n`);
    const forms = [GIT_PASSWORD, encodeURIComponent(GIT_PASSWORD)];
    const shown = JSON.stringify([fromTemplate, given, await berth.call('list_workspaces')]) + berth.output;
    for (const form of forms) expect(shown).not.toContain(form);
    const search = spawnSync('grep', ['-rlF', '-D', 'skip', ...forms.flatMap((form) => ['-e', form]), berth.dataDir]);
    expect([search.status, String(search.stdout)]).toEqual([1, '']);
  });

  test.each([
    ['a missing repository', { git_url: git.url('missing.git') }, 'not found'],
    ['a wrong password', { git_url: git.url('private.git', 'wrong') }, 'Authentication failed'],
    ['no password', { git_url: git.url('private.git') }, 'could not read Username'],
    ['a branch name that is shell code', { git_url: git.url('app.git#$(exit)') }, 'Remote branch $(exit) not found'],
    ['a template with no network', { git_url: git.url('app.git'), template: 'offline' }, 'network mode (none)'],
  ])('%s says why, and leaves nothing', async (_case, args, words) => {
    expect(await failsLeavingNothing(args)).toMatchObject({
      code: 'E_UPSTREAM',
      message: expect.stringContaining(words),
    });
  });
});

describe('set-up', () => {
  test('one that fails is reported, and the workspace is kept', async () => {
    const { data, text } = await berth.call('create_workspace', { name: 'half', template: 'broken' });
    expect(text).toMatch(/failed \(exit code 3\).*no such package/s);
    const log = await berth.call('read_process_output', { workspace: 'half', id: data.setup.id });
    expect(log.data.output).toBe('no such package\n');
    expect(await berth.sh('cat half.txt', { workspace: 'half' })).toBe('half\n');
  });

  test('one that hangs is stopped at its time limit', async () => {
    const { text } = await berth.call('create_workspace', { name: 'late', template: 'slow' });
    expect(text).toContain('ran out of time');
  });

  test('calls wait outside meanwhile, and deleting cancels it', async () => {
    const creating = berth.fail('create_workspace', { name: 'pending', template: 'endless' });
    await expect.poll(() => statusOf(berth, 'pending')).toBe('creating');
    const { id } = await view(berth, 'pending');
    expect((await berth.fail('list_files', { workspace: 'pending' })).code).toBe('E_BUSY');
    expect((await berth.call('delete_workspace', { name: 'pending' })).data.recoverableUntil).toBeNull();
    expect((await creating).message).toContain('cancelled');
    expect(foldersOnDisk(berth)).not.toContain(id);
  });
});
