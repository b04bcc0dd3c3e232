import Sqlite from 'better-sqlite3';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { MIGRATIONS } from '../../server/app/features.ts';
import { Tasks } from '../../server/kernel/calls/tasks.ts';
import { migrate } from '../../server/kernel/store/database.ts';

function openTasks() {
  const database = new Sqlite(':memory:');
  migrate(database, MIGRATIONS);
  const tasks = new Tasks(database, pino({ level: 'silent' }));
  const complete = (caller: string, requestId: string, text = '') =>
    tasks.finish(tasks.begin(caller, 'tool', { requestId, inputHash: 'same' }), { text, data: {} });
  const kept = (caller: string) =>
    database.prepare('SELECT count(*) FROM tasks WHERE caller_id = ?').pluck().get(caller);
  return { database, tasks, complete, kept };
}

test("a token keeps 1,000 receipts, and cannot push out another token's", () => {
  const { complete, kept } = openTasks();
  complete('quiet', 'only');
  for (let index = 0; index < 1010; index++) complete('busy', `r${index}`);
  expect([kept('busy'), kept('quiet')]).toEqual([1000, 1]);
});

test('large results are bounded by their bytes', () => {
  const { complete, kept } = openTasks();
  for (let index = 0; index < 14; index++) complete('large', `r${index}`, 'x'.repeat(7 * 2 ** 20));
  // Nine fit in 64 MB, and the newest is added after pruning.
  expect(kept('large')).toBe(10);
});

test('a long call whose task cannot be stored can still be collected, by its own token only', () => {
  const { database, tasks } = openTasks();
  const task = tasks.begin('owner', 'tool');
  database.pragma('query_only = ON');
  tasks.keep(task);
  tasks.finish(task, { text: 'the result', data: {} });
  expect(tasks.find('owner', task.id)).toMatchObject({ status: 'done', result: { text: 'the result' } });
  expect(() => tasks.find('other', task.id)).toThrow(/no task/);
});

test.each(['OFF', 'ON'])('a call that may be repeated frees its request_id, with query_only %s at its end', (mode) => {
  const { database, tasks } = openTasks();
  const receipt = { requestId: 'once', inputHash: 'same' };
  const task = tasks.begin('owner', 'tool', receipt);
  database.pragma(`query_only = ${mode}`);
  tasks.finish(task, { text: 'no room', data: {}, isError: true }, { mayBeRepeated: true });
  database.pragma('query_only = OFF');
  expect(tasks.findByReceipt('owner', receipt)).toBeUndefined();
  const again = tasks.begin('owner', 'tool', receipt);
  expect(tasks.findByReceipt('owner', receipt)).toBe(again);
});
