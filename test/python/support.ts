import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Berth } from '../support/berth.ts';
import { needs } from '../support/programs.ts';

/** A sandbox sees the system's Python, with the packages that `.ci/run` installs. */
export const withPython = needs('/usr/bin/python3', 'bwrap');

/** Runs code to its end, even where a busy machine makes a task of the call. */
export async function run(berth: Berth, code: string | undefined, more: object = {}, agent = berth.agent) {
  let reply = await agent.call('run_code', { code, ...more });
  while ((reply.data as any).taskId && !(reply.data as any).result)
    reply = (await agent.call('task_result', { id: (reply.data as any).taskId })) as any;
  return {
    ...(((reply.data as any).result ?? reply.data) as typeof reply.data),
    text: reply.text,
    images: reply.images,
  };
}

export const appears = (berth: Berth, path: string) =>
  expect.poll(() => existsSync(join(berth.files, path)), { timeout: 60_000 }).toBe(true);
