import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { finished, outcome, SHORT_WAIT } from '../policy/support.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';

/** The stand-in agent works until a file named like its prompt appears, so a test decides how long a call takes. */
const delegate = {
  command:
    'touch "$DELEGATE_PROMPT.started"; until [ -e "$DELEGATE_PROMPT" ]; do sleep 0.05; done; tee "$DELEGATE_SESSION"',
  continue_command: 'echo "$DELEGATE_PROMPT after $(cat "$DELEGATE_SESSION")"',
};
const berth = useBerth({ env: SHORT_WAIT, config: { delegate, workspaces: { other: {} } } });

async function longCall(prompt: string): Promise<string> {
  const { data, text } = await berth.call('delegate_task', { prompt });
  expect([data.status, text]).toEqual(['running', expect.stringContaining('task_result')]);
  await expect.poll(() => existsSync(join(berth.files, `${prompt}.started`))).toBe(true);
  return data.id;
}

test('a long call becomes a task, whose result can be collected again, also after a restart', async () => {
  const id = await longCall('first');
  expect((await berth.call('task_result', { id, wait_ms: 10 })).data.status).toBe('running');
  berth.write({ first: '' });
  const ended = await outcome(berth.agent, id);
  expect(ended.data).toMatchObject({ status: 'done', result: { exitCode: 0, output: 'first' } });
  await berth.restart();
  expect(await berth.call('task_result', { id })).toEqual(ended);
  expect((await finished(berth.agent, 'task_cancel', { id })).status).toBe('done');
});

test('cancelling a task ends its process', async () => {
  const id = await longCall('cancelled');
  await berth.call('task_cancel', { id });
  expect((await outcome(berth.agent, id)).data.status).toBe('cancelled');
  const { processes } = await finished(berth.agent, 'list_background_processes');
  expect(processes.filter(({ status }) => status === 'running')).toEqual([]);
});

test("a task is read with any of its member's tokens that reaches its workspace and tool, and with no other", async () => {
  const id = await longCall('mine');
  const owner = await addPerson(berth, 'owner');
  const strangers = [
    await addPerson(berth, 'ada', 'owner'),
    await owner.connect({ workspaces: ['other'] }),
    await owner.connect({ groups: ['files'] }),
  ];
  for (const { agent } of strangers) {
    expect((await agent.fail('task_result', { id })).code).toBe('E_NOT_FOUND');
    expect((await agent.fail('task_cancel', { id })).code).toBe('E_NOT_FOUND');
  }
  const { agent: reader } = await owner.connect({ readOnly: true });
  expect((await reader.fail('task_cancel', { id })).code).toBe('E_DENIED');
  expect((await finished(owner.agent, 'workspace_info')).runningTasks).toContainEqual(
    expect.objectContaining({ id, tool: 'delegate_task' }),
  );
  expect((await owner.agent.call('task_result', { id, wait_ms: 0 })).data.status).toBe('running');
  berth.write({ mine: '' });
  expect((await outcome(reader, id)).data).toMatchObject({ status: 'done', result: { output: 'mine' } });
  await berth.restart();
  expect((await owner.agent.call('task_result', { id })).data.status).toBe('done');
});

test.each(['SIGKILL', 'SIGTERM'] as const)('a task cut off by %s says interrupted', async (signal) => {
  const id = await longCall(signal);
  await berth.restart(signal);
  expect((await berth.call('task_result', { id })).data.status).toBe('interrupted');
});

test('delegate_task carries on a session, and its prompt stays text', async () => {
  const id = await longCall('earlier');
  const next = { prompt: '$(touch injected) "now"', continue_task_id: id };
  expect((await finished(berth.agent, 'delegate_task', next)).code).toBe('E_BUSY');
  berth.write({ earlier: '' });
  await outcome(berth.agent, id);
  expect((await finished(berth.agent, 'delegate_task', next)).output).toBe('$(touch injected) "now" after earlier\n');
});
