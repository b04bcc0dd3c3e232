import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { ask, finished, outcome, SHORT_WAIT } from '../policy/support.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';

const berth = useBerth({
  env: SHORT_WAIT,
  config: { workspaces: { docs: {} }, policy: { preset: 'autonomous', rules: [{ tier: 'ask', command: 'touch' }] } },
});
let ada: Person;
beforeAll(async () => {
  ada = await addPerson(berth, 'ada');
});

const resume = () => berth.api('POST', '/api/workspaces/:workspace/resume', { workspace: 'default' });
async function pause() {
  await berth.api('POST', '/api/workspaces/:workspace/pause', { workspace: 'default' });
  onTestFinished(async () => void (await resume()));
}
const names = async () => (await berth.api('GET', '/api/workspaces')).workspaces.map(({ name }) => name);

test('rotating a token withdraws its call that waits for approval, and the new secret can ask again', async () => {
  const { agent, tokenId } = await ada.connect();
  const { task, approval } = await ask(berth, 'run_terminal_command', { command: 'touch rotated' }, agent);
  const { secret } = await ada.api('POST', '/api/tokens/:id/rotate', { id: tokenId });
  await expect(ada.api('POST', '/api/approvals/:id', { id: approval.id, decision: 'once' })).rejects.toThrow(
    'withdrawn',
  );
  const renewed = await berth.connect(secret);
  expect((await outcome(renewed, task)).text).toContain('was rotated');
  expect(() => berth.read('rotated')).toThrow('ENOENT');

  const again = await ask(berth, 'run_terminal_command', { command: 'touch rotated' }, renewed);
  await ada.api('POST', '/api/approvals/:id', { id: again.approval.id, decision: 'once' });
  expect((await outcome(renewed, again.task)).data.status).toBe('done');
});

test('rotating a token withdraws its call that waits out a pause', async () => {
  const { agent, tokenId } = await ada.connect();
  await pause();
  const { data } = await agent.attempt('write_text_file', { path: 'paused', content: '' });
  const { secret } = await ada.api('POST', '/api/tokens/:id/rotate', { id: tokenId });
  await resume();
  expect((await outcome(await berth.connect(secret), data.taskId)).data.result.code).toBe('E_DENIED');
  expect(() => berth.read('paused')).toThrow('ENOENT');
});

test('a fork from a checkpoint waits out the pause of its source', async () => {
  const { id } = await finished(ada.agent, 'create_checkpoint');
  await pause();
  const { data } = await ada.agent.attempt('create_workspace', { name: 'earlier', from_checkpoint: id });
  expect(data.progress).toContain('has paused agents');
  expect(await names()).not.toContain('earlier');
  await resume();
  expect((await outcome(ada.agent, data.taskId)).data.status).toBe('done');
});

test.each([{ groups: ['info' as const] }, { workspaces: ['docs'] }])(
  "a task's result is withheld from a token that was narrowed to %j",
  async (scope) => {
    const { agent, tokenId } = await ada.connect();
    await pause();
    const { data } = await agent.attempt('run_terminal_command', { command: 'echo private' });
    await resume();
    expect((await outcome(agent, data.taskId)).text).toContain('private');
    await ada.api('PATCH', '/api/tokens/:id', { id: tokenId, scope });
    for (const tool of ['task_result', 'task_cancel'])
      expect((await agent.fail(tool, { id: data.taskId })).text).toContain('withheld');
  },
);

test.each([['docs'], ['default']])('a held fork does not run once its token is narrowed to %s', async (only) => {
  const { agent, tokenId } = await ada.connect();
  await pause();
  const { data } = await agent.attempt('create_workspace', { name: 'copy', from_workspace: 'default' });
  await ada.api('PATCH', '/api/tokens/:id', { id: tokenId, scope: { workspaces: [only] } });
  await resume();
  expect((await outcome(agent, data.taskId)).text).toContain('E_DENIED');
  expect(await names()).not.toContain('copy');
});
