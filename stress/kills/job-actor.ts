import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { until } from '../support/processes.ts';
import type { ActorFactory } from './actor.ts';

const name = 'triggered';
/** The lock folder makes a run that overlaps another say so. */
const COMMAND = `mkdir /tmp/job-lock || echo overlap >> ${name}; cat "$BERTH_JOB_INPUT" >> ${name}; rmdir /tmp/job-lock`;
/** Keeps under the rate of triggers that a job takes. */
const PAUSE_MS = 500;

/** Each trigger's run adds its body to a file. One that was answered 202 has a run, and none runs twice. */
export const triggers: ActorFactory = async ({ target, client, random }) => {
  await client.call('write_text_file', { path: name, content: '' });
  const { url } = await client.call('save_job', { name, command: COMMAND, trigger: true });
  const accepted = new Map<string, string>();
  const listRuns = async (): Promise<{ id: string; status: string; endedAt?: string; outcome?: string }[]> =>
    (await target.operator('GET', '/api/workspaces/:workspace/jobs/:name/runs', { workspace: 'default', name })).runs;
  return {
    async act(): Promise<void> {
      for (const word of [random.word(), random.word()]) {
        const response = await fetch(url as string, { method: 'POST', body: `${word}\n` });
        assert.equal(response.status, 202);
        accepted.set(((await response.json()) as { runId: string }).runId, word);
      }
      await delay(2 * PAUSE_MS);
    },
    async verify(): Promise<void> {
      await until('the queue is worked off', async () => (await listRuns()).every(({ endedAt }) => endedAt));
      const lines = target.read(name).split('\n').slice(0, -1);
      assert.equal(new Set(lines).size, lines.length, 'a run ran twice');
      assert.ok(!lines.includes('overlap'), 'two runs overlapped');
      const runs = await listRuns();
      for (const [id, word] of accepted) {
        const run = runs.find((each) => each.id === id);
        assert.ok(run, 'an accepted trigger has no run');
        if (run.status === 'succeeded') assert.ok(lines.includes(word), 'a run succeeded without running');
        else assert.match(run.outcome ?? '', /^interrupted|not run again/);
      }
      accepted.clear();
    },
  };
};
