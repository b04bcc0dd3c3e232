import { join } from 'node:path';
import Database from 'better-sqlite3';
import { vi } from 'vitest';
import type { Berth } from '../support/berth.ts';

export const JOB = '/api/workspaces/:workspace/jobs/:name';
export const RUNS = `${JOB}/runs` as const;
export const RUN = `${RUNS}/:id` as const;
const PATIENCE = { timeout: 60_000, interval: 100 };

export const until = <Value>(check: () => Value | Promise<Value>) => vi.waitUntil(check, PATIENCE);

/** A command that goes on until the test writes the file. */
export const waitingFor = (file: string) => `until [ -e ${file} ]; do sleep 0.1; done`;

export function post(url: string | undefined, body?: string | Buffer | object, headers: Record<string, string> = {}) {
  const isJson = typeof body === 'object' && !Buffer.isBuffer(body);
  return fetch(url!, {
    method: 'POST',
    headers: { ...(isJson && { 'content-type': 'application/json' }), ...headers },
    body: isJson ? JSON.stringify(body) : (body as string),
  });
}

/** What a Notion button sends. */
export const buttonPress = (id: string, source: object = {}) => ({
  source: {
    type: 'automation',
    automation_id: 'a',
    action_id: 'b',
    event_id: crypto.randomUUID(),
    attempt: 1,
    ...source,
  },
  data: { object: 'page', id, properties: {} },
});

export function jobsOf(berth: Berth, workspace = 'default') {
  /** Oldest first. */
  const runs = async (name: string) => (await berth.api('GET', RUNS, { workspace, name })).runs.toReversed();
  return {
    runs,
    start: (name: string) => berth.api('POST', RUNS, { workspace, name }),
    /** The last run, once at least this many have ended and none is open. */
    async ended(name: string, count = 1) {
      await until(async () => {
        const all = await runs(name);
        return all.length >= count && all.every(({ endedAt }) => endedAt);
      });
      return berth.api('GET', RUN, { workspace, name, id: (await runs(name)).at(-1)!.id });
    },
    running: (name: string) => until(async () => (await runs(name)).find((run) => run.processId && !run.endedAt)),
  };
}

/** For a server that is down: what it would find if its job's next time were this far ahead. */
export function moveNextTime(berth: Berth, name: string, aheadMs: number) {
  const database = new Database(join(berth.dataDir, 'berth.db'));
  database.prepare('UPDATE jobs SET next_at = ? WHERE name = ?').run(Date.now() + aheadMs, name);
  database.close();
}
