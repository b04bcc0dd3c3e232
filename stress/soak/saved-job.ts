import assert from 'node:assert/strict';
import type { Client } from '../support/client.ts';
import { until } from '../support/processes.ts';

/** Saves a job, triggers it with a word, finds the word in its output, and deletes it. */
export async function runSavedJob(client: Client, name: string, word: string): Promise<void> {
  const job = { name, command: 'cat "$BERTH_JOB_INPUT"', cron: '@yearly', trigger: true };
  const { url } = await client.call('save_job', job);
  const response = await fetch(url as string, { method: 'POST', body: word });
  assert.equal(response.status, 202, await response.text());
  await until('the job ran', async () => {
    const listed = (await client.call('list_jobs')).jobs.find((each) => each.name === name);
    const [run] = listed?.runs ?? [];
    if (run?.endedAt) assert.deepEqual([run.status, listed?.lastOutput], ['succeeded', word]);
    return run?.endedAt !== undefined;
  });
  await client.call('delete_job', { name });
}
