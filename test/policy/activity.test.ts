import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';

const berth = useBerth({ config: { workspaces: { other: { members: [] } } } });
const activity = (cursor?: number, wait = 25_000) =>
  berth.api('GET', '/api/workspaces/:workspace/activity', {
    workspace: 'default',
    ...(cursor && { cursor, wait_ms: wait }),
  });
const latest = async () => (await activity()).calls.at(-1);

test('a long poll sees a call start, and then its result and duration', async () => {
  const poll = activity((await activity()).cursor);
  const command = 'until [ -e go ]; do sleep 0.05; done; echo finished';
  const call = berth.sh(command);
  const started = await poll;
  expect(started.calls).toMatchObject([{ tool: 'run_terminal_command', status: 'running', input: { command } }]);
  berth.write({ go: '' });
  await call;
  const ended = await activity(started.cursor);
  expect(ended.calls).toMatchObject([
    { id: started.calls[0].id, status: 'done', result: expect.stringContaining('finished') },
  ]);
  expect(ended.calls[0].durationMs).toBeGreaterThan(0);
  await berth.call('list_files', { workspace: 'other' });
  expect(await activity(ended.cursor, 50)).toMatchObject({ calls: [], cursor: ended.cursor });
});

test('an edit shows its texts, and a command its exit code', async () => {
  berth.write({ 'a.txt': 'before' });
  const edits = [{ old_string: 'before', new_string: 'after' }];
  await berth.call('edit_text_file', { path: 'a.txt', edits });
  expect((await latest()).input.edits).toEqual(edits);
  await berth.call('run_terminal_command', { command: 'exit 3' });
  expect(await latest()).toMatchObject({ status: 'done', exitCode: 3 });
});

test('credentials are masked, and large inputs and results are cut', async () => {
  await berth.call('write_text_file', { path: 'keys', content: `API_KEY=hunter2\n${'x'.repeat(2 ** 20)}` });
  await berth.sh('cat keys', { env: { PLAIN: 'hunter2' } });
  const shown = JSON.stringify((await activity()).calls.slice(-2));
  expect(shown.match(/API_KEY=\[redacted\]/g)).toHaveLength(2);
  expect(shown).not.toContain('hunter2');
  expect(shown.length).toBeLessThan(10_000);
});

test('a stored secret is masked in the feed and in an approval', async () => {
  const value = 'correct-horse-battery';
  await berth.api('PUT', '/api/secrets/:name', { name: 'DEPLOY', value, workspaces: ['default'] });
  await berth.api('PATCH', '/api/policy', { changes: { rules: [{ tier: 'ask', command: 'printf' }] } });
  const call = berth.sh(`printf '%s %s' ${value} "$DEPLOY"`);
  await expect.poll(latest).toMatchObject({ status: 'pending_approval' });
  const [{ id }] = (await berth.api('GET', '/api/approvals')).approvals;
  const approval = await berth.api('GET', '/api/approvals/:id', { id });
  await berth.api('POST', '/api/approvals/:id', { id, decision: 'once' });
  await call;
  const entry = await latest();
  expect([approval.preview.text, entry.result]).toEqual([
    expect.stringMatching(/^printf/),
    expect.stringContaining('DEPLOY'),
  ]);
  expect(JSON.stringify([approval, entry])).not.toContain(value);
});

test('the feed keeps the newest 200 calls', async () => {
  for (let index = 0; index < 205; index++) await berth.attempt('read_text_file', { path: `missing${index}` });
  const { calls } = await activity();
  expect([calls.length, calls[0].input.path, calls[0].status]).toEqual([200, 'missing5', 'failed']);
});

test('a pause holds calls in that workspace alone, until it is resumed', async () => {
  await berth.cli('pause', '--reason', 'reviewing');
  const held = berth.call('write_text_file', { path: 'held', content: 'later' });
  await expect.poll(latest).toMatchObject({ tool: 'write_text_file', progress: expect.stringContaining('reviewing') });
  await berth.call('list_files', { workspace: 'other' });
  expect((await berth.call('workspace_info')).data.paused).toContain('owner has paused');
  expect(existsSync(join(berth.files, 'held'))).toBe(false);
  await berth.cli('resume');
  await held;
  expect(berth.read('held')).toBe('later');
});

test('a viewer watches only their workspaces, and cannot pause', async () => {
  const viewer = await addPerson(berth, 'vic', 'viewer');
  expect((await viewer.api('GET', '/api/workspaces/:workspace/activity', { workspace: 'default' })).calls).not.toEqual(
    [],
  );
  expect((await viewer.fetch('GET', '/api/workspaces/other/activity')).status).toBe(404);
  expect((await viewer.fetch('POST', '/api/workspaces/default/pause', {})).status).toBe(403);
});

test('a pause and a cursor both outlast a restart', async () => {
  await berth.api('POST', '/api/workspaces/:workspace/pause', { workspace: 'default' });
  const { cursor } = await activity();
  await berth.restart();
  await berth.call('workspace_info');
  const { paused, calls } = await activity(cursor);
  expect([paused, calls.at(-1)]).toMatchObject([{ member: 'owner' }, { tool: 'workspace_info' }]);
});
