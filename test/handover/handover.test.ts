import { expect, test } from 'vitest';
import { finished } from '../policy/support.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';
import { after } from './support.ts';

const NOTES = '/api/workspaces/:workspace/notes';
const berth = useBerth({
  config: { workspaces: { team: {} }, policy: { rules: [{ tier: 'ask', command: 'npm publish' }] } },
});

const info = async (workspace: string): Promise<any> => (await berth.call('workspace_info', { workspace })).data;
const listed = async (workspace: string) =>
  (await berth.call('list_workspaces')).data.workspaces.find(({ name }) => name === workspace)!;
const touch = (workspace: string, path: string) => berth.call('write_text_file', { workspace, path, content: '' });

test('a new conversation finds the workspace and the failure in two calls, though the server was killed meanwhile', async () => {
  const workspace = 'report';
  await berth.call('create_workspace', { name: workspace, description: 'The quarterly\r\nreport ' });
  await berth.call('update_workspace', { workspace, notes: 'Goal: figures.\r\nNext: charts.' });
  const checkpoint = (await berth.call('create_checkpoint', { workspace, label: 'before the run' })).data;
  const start = async (command: string) =>
    (await berth.call('run_terminal_command', { workspace, command, wait_ms: 0 })).data.id;
  const bad = after('go', 'echo no such column >&2; exit 3');
  const [goodId, badId] = [await start(after('go', 'true')), await start(bad)];
  await berth.restart();
  await touch(workspace, 'go');
  await expect
    .poll(() => listed(workspace))
    .toMatchObject({
      description: 'The quarterly report',
      lastUsedAt: expect.any(String),
      failure: `${bad} (exit code 3)`,
    });
  await expect.poll(async () => JSON.stringify((await info(workspace)).recent)).not.toContain('still running');
  await berth.sh('true', { workspace });
  await berth.restart('SIGTERM');

  const { data, text } = await berth.call('workspace_info', { workspace });
  expect(data).toMatchObject({
    notes: 'Goal: figures.\nNext: charts.',
    failures: [{ what: bad, outcome: 'exit code 3', output: 'no such column', processId: badId }],
  });
  expect(data.recent).toContainEqual(expect.objectContaining({ processId: goodId, outcome: 'exit code 0' }));
  expect(text).toMatch(
    new RegExp(`^- at \\S+Z, what create_checkpoint before the run, outcome Checkpoint ${checkpoint.id}`, 'm'),
  );
  expect((await berth.call('list_workspaces')).text).toMatch(/report: .*The quarterly report.*exit code 3/s);
  expect((await berth.call('read_process_output', { id: badId })).text).toContain('no such column');
});

test('a failure shows until it is tried again or dismissed; one that its agent saw, only while it is the last', async () => {
  const workspace = 'failing';
  await berth.call('create_workspace', { name: workspace });
  await berth.call('run_terminal_command', { workspace, command: 'false' });
  expect((await listed(workspace)).failure).toBe('false (exit code 1)');
  await berth.sh('true', { workspace });
  expect((await listed(workspace)).failure).toBeUndefined();

  const commands = [after('go', 'test -e fixed'), after('go', 'false')];
  for (const command of commands) await berth.call('run_terminal_command', { workspace, command, wait_ms: 0 });
  await touch(workspace, 'go');
  await expect.poll(async () => (await listed(workspace)).failure).toContain('and 1 more');
  for (let index = 0; index < 45; index++) await berth.sh(`touch fixed # ${index}`, { workspace });
  await berth.sh(commands[0]!, { workspace });
  expect((await info(workspace)).failures).toMatchObject([{ what: commands[1] }]);
  expect((await berth.cli('notes', workspace)).stdout).toContain('FAILED');
  await berth.cli('notes', workspace, '--dismiss');
  expect((await listed(workspace)).failure).toBeUndefined();
});

test('following a command does not start a workspace that was stopped', async () => {
  const workspace = 'stopped';
  await berth.call('create_workspace', { name: workspace });
  await berth.call('run_terminal_command', { workspace, command: 'sleep 600', wait_ms: 0 });
  await berth.api('POST', '/api/workspaces/:workspace/stop', { workspace });
  await expect.poll(async () => (await listed(workspace)).failure).toContain('sleep 600');
  expect((await listed(workspace)).status).toBe('stopped');
});

test('workspace_info stays under 4 KB with the longest notes, long commands and many processes', async () => {
  const workspace = 'full';
  await berth.call('create_workspace', { name: workspace, description: 'd'.repeat(200) });
  await berth.call('update_workspace', { workspace, notes: 'n'.repeat(2000) });
  for (let index = 0; index < 14; index++)
    await berth.call('run_terminal_command', { workspace, command: `sleep 600 # ${'x'.repeat(500)}`, wait_ms: 0 });
  await berth.call('run_terminal_command', { workspace, command: 'seq 9999; false' });
  const { data, text } = await berth.call('workspace_info', { workspace });
  expect(Math.max(Buffer.byteLength(text), Buffer.byteLength(JSON.stringify(data)))).toBeLessThan(4096);
  expect(data).toMatchObject({ notes: 'n'.repeat(2000), failures: [{ outcome: 'exit code 1' }] });
  expect(data.truncated).toContain('list_background_processes');
  expect((await berth.fail('update_workspace', { workspace, notes: 'n'.repeat(2001) })).message).toContain('in a file');
  expect((await berth.fail('update_workspace', { workspace })).code).toBe('E_INVALID_ARGUMENT');
  await berth.call('delete_workspace', { name: workspace });
});

test("people and agents edit the same notes, and neither loses the other's unawares", async () => {
  const workspace = 'team';
  const [ada, viewer] = [await addPerson(berth, 'ada'), await addPerson(berth, 'val', 'viewer')];
  const { revision } = await ada.api('PATCH', NOTES, { workspace, notes: 'Keep the API.' });
  const { text } = await berth.call('update_workspace', { workspace, notes: 'Rewrote it.' });
  expect(text).toContain('notes by ada:\nKeep the API.');
  await expect(ada.api('PATCH', NOTES, { workspace, notes: 'late', ifRevision: revision })).rejects.toThrow(
    'E_CONFLICT',
  );
  await expect(viewer.api('PATCH', NOTES, { workspace, notes: 'mine' })).rejects.toThrow('E_DENIED');
  expect((await viewer.api('GET', NOTES, { workspace })).notes).toBe('Rewrote it.');
  await berth.call('create_workspace', { name: 'fork', from_workspace: workspace, description: 'A trial' });
  expect(await info('fork')).toMatchObject({ description: 'A trial', notes: 'Rewrote it.' });
  await berth.cliWithInput('\ufeffFrom a file\r\n', 'notes', workspace, '--set', '-');
  expect(await info(workspace)).toMatchObject({ notes: 'From a file', notesBy: 'owner' });
});

test("a workspace's own secrets are masked, a guess at another's is not confirmed, and a narrow token sees no commands", async () => {
  const workspace = 'team';
  await berth.cliWithInput('own-value-0123456789', 'secret', 'set', 'OWN', '--workspace', workspace);
  await berth.cliWithInput('other-value-0123456789', 'secret', 'set', 'OTHER', '--workspace', 'default');
  const both = 'own-value-0123456789 other-value-0123456789';
  await berth.call('update_workspace', { workspace, description: both });
  await berth.call('run_terminal_command', { workspace, command: `echo ${both}; false` });
  for (const shown of [JSON.stringify(await listed(workspace)), JSON.stringify((await info(workspace)).recent)]) {
    expect(shown).not.toContain('own-value');
    expect(shown).toContain('other-value');
  }
  const { agent } = await (await addPerson(berth, 'bo')).connect({ groups: ['info', 'workspaces'] });
  expect((await agent.call('workspace_info', { workspace })).data.recent).toEqual([]);
  expect((await agent.call('list_workspaces')).text).not.toContain('echo');
});

test("a waiting approval is handed over, and the console's activity outlasts a restart", async () => {
  const workspace = 'team';
  void finished(berth.agent, 'run_terminal_command', { workspace, command: 'npm publish' }).catch(() => {});
  await expect
    .poll(async () => (await info(workspace)).waitingApprovals)
    .toMatchObject([{ tool: 'run_terminal_command', url: expect.stringContaining('/approvals/') }]);
  expect((await info(workspace)).recent[0]).toMatchObject({ what: 'npm publish', outcome: 'waits for approval' });
  await berth.restart('SIGTERM');
  expect((await info(workspace)).recent[0].outcome).toContain('not run');
  const { calls } = await berth.api('GET', '/api/workspaces/:workspace/activity', { workspace });
  expect(calls).toContainEqual(expect.objectContaining({ summary: 'npm publish', status: 'interrupted' }));
  expect(calls).toContainEqual(expect.objectContaining({ tool: 'update_workspace', status: 'done' }));
});
