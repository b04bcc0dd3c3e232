import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Agent } from '../support/agent.ts';
import type { Berth } from '../support/berth.ts';

export const PORT = 3000;

export async function startSite(berth: Berth) {
  cpSync(join(import.meta.dirname, 'fixtures/site.mjs'), join(berth.files, 'site.mjs'));
  await berth.call('start_background_process', { command: `node site.mjs ${PORT}`, wait_for_port: PORT });
}

/** A session for the current test, which finds controls in the latest snapshot as an agent would. */
export async function openPage(agent: Agent, path = '/') {
  const opened = await agent.call('browser_open', { port: PORT, path });
  const session_id = opened.data.sessionId as string;
  onTestFinished(async () => void (await agent.attempt('browser_close', { session_id })));
  let { snapshot } = opened.data;
  const call = async (tool: string, args: object = {}) => {
    const reply = await agent.call(tool, { session_id, ...args });
    snapshot = reply.data.snapshot || snapshot;
    return reply;
  };
  return {
    opened,
    session_id,
    call,
    act: async (action: string, args: object = {}) => (await call('browser_interact', { action, ...args })).data,
    fail: (action: string, args: object = {}) => agent.fail('browser_interact', { session_id, action, ...args }),
    value: async (script: string) => (await call('browser_eval', { script })).data.value,
    ref: (name: string) => new RegExp(`"${name}".*\\[ref=(\\w+)\\]`).exec(snapshot)![1]!,
  };
}
