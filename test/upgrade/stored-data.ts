import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { OauthClient } from '../auth/oauth-client.ts';
import { Berth } from '../support/berth.ts';
import { MAIN } from '../support/paths.ts';
import { addPerson, cookieFrom, PASSWORD, postForm } from '../support/people.ts';
import { mainOf } from './releases.ts';

const SECRET = 'a value that the release stored';
const config = {
  workspaces: { default: { secrets: ['KEY'] }, payroll: { members: [] } },
  templates: { app: { setup: 'mkdir node_modules; echo installed > node_modules/package', env: { STAGE: 'test' } } },
};

/** Uses the release as a team would, and gives what has to last. */
async function fill(berth: Berth) {
  const ada = await addPerson(berth, 'ada');
  const viewer = await addPerson(berth, 'grace', 'viewer');
  const narrow = await ada.connect({ workspaces: ['default'], readOnly: true }, 'narrow');
  const revoked = await ada.connect({}, 'revoked');
  await ada.api('DELETE', '/api/tokens/:id', { id: revoked.tokenId });
  const client = await OauthClient.register(berth);
  const grant = await client.connect(ada);
  await berth.cliWithInput(SECRET, 'secret', 'set', 'KEY');
  await berth.api('PATCH', '/api/policy', { changes: { rules: [{ tier: 'deny', command: 'shutdown' }] } });

  await ada.agent.call('create_workspace', { name: 'app', template: 'app' });
  const sh = (command: string, workspace = 'app') => ada.agent.sh(command, { workspace });
  await sh('echo first > work.txt; echo alias > ~/.own');
  const checkpoint = (await ada.agent.call('create_checkpoint', { workspace: 'app', label: 'first' })).data.id;
  await sh('echo second > work.txt');
  await ada.agent.call('create_workspace', { name: 'fork', from_workspace: 'app' });
  await sh('echo forked >> work.txt', 'fork');
  await ada.agent.call('create_workspace', { name: 'gone' });
  await sh('echo recoverable > work.txt', 'gone');
  await ada.agent.call('delete_workspace', { name: 'gone' });
  const receipt = { command: 'echo once >> count; cat count', request_id: 'once' };
  await ada.agent.call('run_terminal_command', receipt);
  const running = (
    await ada.agent.call('start_background_process', { command: 'echo before; cat', wait_for: 'before' })
  ).data;
  const audit = berth.auditEntries();
  return { ada, viewer, narrow, revoked, client, grant, checkpoint, receipt, running, audit };
}

function testContents(opened: () => Berth, stored: () => Awaited<ReturnType<typeof fill>>) {
  test('members sign in, and tokens and grants reach what they reached', async () => {
    const [berth, { ada, viewer, narrow, revoked, client, grant }] = [opened(), stored()];
    const cookie = cookieFrom(await postForm(`${berth.url}/sign-in`, { name: 'ada', password: PASSWORD }));
    for (const each of [cookie, ada.cookie])
      expect(await (await fetch(`${berth.url}/api/session`, { headers: { cookie: each } })).json()).toMatchObject({
        member: { name: 'ada' },
      });

    const names = async (token: string) =>
      (await (await berth.connect(token)).call('list_workspaces')).data.workspaces.map(({ name }) => name).sort();
    expect(await names(ada.token)).toEqual(['app', 'default', 'fork']);
    expect(await names(grant.access_token)).toEqual(['app', 'default', 'fork']);
    expect(await names(narrow.token)).toEqual(['default']);
    for (const { token } of [narrow, viewer])
      expect(await (await berth.connect(token)).toolNames()).not.toContain('write_text_file');
    await expect(berth.connect(revoked.token)).rejects.toThrow();
    const refreshed = await new OauthClient(berth, client.id, client.redirectUri).refresh(grant.refresh_token);
    expect(await names(refreshed.access_token)).toContain('app');
  });

  test('the secret, the policy and a receipt hold', async () => {
    const agent = await opened().connect(stored().ada.token);
    expect(await agent.sh('printf %s "$KEY" | wc -c')).toBe(`${SECRET.length}\n`);
    expect(await agent.sh('echo "$KEY"')).not.toContain(SECRET);
    expect((await agent.fail('run_terminal_command', { command: 'shutdown --help' })).code).toBe('E_DENIED');
    await agent.call('run_terminal_command', stored().receipt);
    expect(await agent.sh('cat count')).toBe('once\n');
  });

  test('workspaces, their forks and their checkpoints are whole, and a deleted one can be recovered', async () => {
    const [berth, { checkpoint }] = [opened(), stored()];
    const read = (workspace: string, files = 'work.txt') => berth.sh(`cat ${files}; echo $STAGE`, { workspace });
    expect(await read('app', 'work.txt node_modules/package ~/.own')).toBe('second\ninstalled\nalias\ntest\n');
    expect(await read('fork')).toBe('second\nforked\ntest\n');
    await berth.call('create_workspace', { name: 'earlier', from_workspace: 'app', from_checkpoint: checkpoint });
    expect(await read('earlier')).toBe('first\ntest\n');
    await berth.call('restore_checkpoint', { workspace: 'app', id: checkpoint });
    expect(await read('app', 'work.txt node_modules/package ~/.own')).toBe('first\ninstalled\nalias\ntest\n');
    await berth.api('POST', '/api/deleted-workspaces/:workspace/recover', { workspace: 'gone' });
    expect(await read('gone')).toBe('recoverable\n\n');
  });

  test('the audit log goes on in one chain', async () => {
    const { audit } = stored();
    expect(opened().auditEntries().slice(0, audit.length)).toEqual(audit);
    expect(await opened().cli('audit', 'verify')).toMatchObject({ exitCode: 0 });
  });
}

/** Fills a data folder with a release, and opens it and its backup with today's code. */
export function testStoredData(release: () => string) {
  let berth: Berth;
  let restored: Berth;
  let stored: Awaited<ReturnType<typeof fill>>;
  beforeAll(async () => {
    [berth, restored] = [new Berth({ config, main: mainOf(release()) }), new Berth()];
    stored = await fill(await berth.open());
    expect(await berth.cli('backup', join(berth.dir, 'saved'))).toMatchObject({ exitCode: 0 });
    berth.main = MAIN;
    await berth.restart('SIGTERM');
    return () => Promise.all([berth.dispose(), restored.dispose()]);
  }, 600_000);

  describe('its data folder', () => {
    test('a process runs on, and takes input', async () => {
      const { id, pid } = stored.running;
      await berth.call('write_process_input', { id, text: 'after\n', wait_for: 'after' });
      const { data } = await berth.call('read_process_output', { id });
      expect(data).toMatchObject({ pid, status: 'running', output: 'before\nafter\n' });
    });
    testContents(
      () => berth,
      () => stored,
    );
  });

  describe('its backup', () => {
    beforeAll(async () => {
      // A grant is for one address, so the restored server takes the place of the first.
      await berth.stop();
      restored.env.BERTH_PORT = berth.env.BERTH_PORT;
      expect(await restored.cli('restore', join(berth.dir, 'saved'))).toMatchObject({ exitCode: 0 });
      await restored.open();
    });
    testContents(
      () => restored,
      () => stored,
    );
  });
}
