import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';
import { needs } from '../support/programs.ts';

const berth = useBerth({ config: { workspaces: { other: { members: [] }, third: {} } } });
const workspace = 'other';

test("a process's id leads to its workspace, also after a restart", async () => {
  const { data } = await berth.call('start_background_process', { workspace, command: 'cat' });
  const { id } = data;
  expect((await berth.call('write_process_input', { id, text: 'hello\n', wait_for: 'hello' })).text).toContain(
    '[This is in workspace "other".]',
  );
  await berth.restart('SIGTERM');
  expect((await berth.call('read_process_output', { id: ` ${id.toUpperCase()} ` })).data).toMatchObject({
    output: 'hello\n',
    workspace,
  });
  expect((await berth.call('stop_background_process', { id })).data.status).toBe('exited');
  expect(berth.auditEntries().at(-1)).toMatchObject({ tool: 'stop_background_process', workspace });
});

test('an id with the wrong workspace names the right one, but only to those who reach it', async () => {
  const { id } = (await berth.call('run_terminal_command', { workspace, command: 'echo private' })).data;
  expect((await berth.fail('read_process_output', { workspace: 'third', id })).message).toContain(
    `${id} is in workspace "other"`,
  );
  const owner = await addPerson(berth, 'owner');
  for (const { agent } of [await addPerson(berth, 'ada'), await owner.connect({ workspaces: ['default'] })]) {
    const { code, message } = await agent.fail('read_process_output', { id });
    expect([code, message]).toEqual(['E_NOT_FOUND', expect.not.stringContaining('other')]);
  }
});

test("a checkpoint's id leads to its workspace", async () => {
  const { id } = (await berth.call('create_checkpoint', { workspace })).data;
  await berth.sh('touch newer', { workspace });
  expect((await berth.call('show_changes', { since: id })).text).toContain('newer');
  await berth.call('restore_checkpoint', { id });
  expect(await berth.sh('ls', { workspace })).toBe('');
});

needs('chromium')("a browser session's id leads to its workspace", async () => {
  const command = `node -e "require('http').createServer((_, reply) => reply.end('The other shop')).listen(4822, '127.0.0.1')"`;
  await berth.call('start_background_process', { workspace, command, wait_for_port: 4822 });
  const session_id = (await berth.call('browser_open', { workspace, port: 4822 })).data.sessionId;
  expect((await berth.call('browser_snapshot', { session_id })).text).toMatch(/The other shop.*workspace "other"/s);
  expect((await berth.fail('browser_snapshot', { workspace: 'third', session_id })).message).toContain('"other"');
  await berth.call('browser_close', { session_id });
});

test("the found workspace's policy applies", async () => {
  const { id } = (await berth.call('start_background_process', { workspace: 'third', command: 'cat' })).data;
  await berth.api('PATCH', '/api/policy', { workspace: 'third', changes: { preset: 'read-only' } });
  expect((await berth.fail('write_process_input', { id, text: 'x' })).code).toBe('E_DENIED');
});

test('hints name the workspace, and say when a command is killed', async () => {
  const before = Date.now();
  const input = { workspace, command: 'sleep 600', wait_ms: 0, timeout_ms: 300_000 };
  const { data, text } = await berth.call('run_terminal_command', input);
  expect(Date.parse(data.killAt!) - 300_000).toSatisfy((time: number) => time >= before && time <= Date.now());
  expect(text).toContain(`killed if it still runs at ${data.killAt}. read_process_output with workspace "other", id`);
  expect((await berth.call('read_process_output', { id: data.id })).text).toContain(data.killAt);
  expect((await berth.call('stop_background_process', { id: data.id })).data.killAt).toBeUndefined();
  expect((await berth.fail('read_process_output', { workspace, id: 'nothing' })).text).toMatch(
    /list_background_processes.*with workspace "other"/,
  );
});
