import { expect } from 'vitest';
import type { Agent } from '../support/agent.ts';
import type { Berth } from '../support/berth.ts';

/** Makes a call that has to wait for a person, and gives its task and its approval. */
export async function ask(berth: Berth, name: string, args: Record<string, unknown>, agent: Agent = berth.agent) {
  const { data } = await agent.call(name, args);
  const find = async () => (await berth.api('GET', '/api/approvals')).approvals.find((each) => each.taskId === data.id);
  await expect.poll(find).toBeDefined();
  const approval = await find();
  expect((await agent.call('task_result', { id: data.id, wait_ms: 0 })).data.status).toBe('pending_approval');
  return { task: data.id as string, approval };
}

/** What `task_result` says once the task has ended. */
export async function outcome(agent: Agent, id: string) {
  const status = async () => (await agent.call('task_result', { id })).data.status;
  await expect.poll(status).toMatch(/done|failed|cancelled|interrupted/);
  return agent.call('task_result', { id });
}

/** A call's own data, even where a short wait and a busy machine made a task of it. */
export async function finished(agent: Agent, name: string, args: Record<string, unknown> = {}) {
  const { data } = await agent.attempt(name, args);
  const isTask = data.taskId && data.tool && !name.startsWith('task_');
  return isTask ? (await outcome(agent, data.taskId)).data.result : data;
}

export const SHORT_WAIT = { BERTH_CALL_WAIT_MS: '400' };
