import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';

const berth = useBerth();
const append = (path: string, request_id: string, content = 'x') => ({ path, content, append: true, request_id });

test('the same request_id returns the first result and does not run again, also after a crash', async () => {
  const first = await berth.call('write_text_file', append('once', 'r1'));
  expect(await berth.call('write_text_file', { request_id: 'r1', append: 'true', content: 'x', path: 'once' })).toEqual(
    first,
  );
  await berth.restart();
  expect(await berth.call('write_text_file', append('once', 'r1'))).toEqual(first);
  expect(berth.read('once')).toBe('x');
});

test('repeats that race with the first call share its one run', async () => {
  const call = { command: 'sleep 0.2; echo run >> raced; echo $RANDOM', request_id: 'r2' };
  const replies = await Promise.all(Array.from({ length: 8 }, () => berth.call('run_terminal_command', call)));
  expect(new Set(replies.map((reply) => reply.text)).size).toBe(1);
  expect(berth.read('raced')).toBe('run\n');
});

test('the same request_id with other input is a conflict', async () => {
  await berth.call('write_text_file', append('conflict', 'r3'));
  expect((await berth.fail('write_text_file', append('conflict', 'r3', 'y'))).code).toBe('E_CONFLICT');
  expect(berth.read('conflict')).toBe('x');
});

test('long input is told apart by its last character', async () => {
  const long = 'x'.repeat(3_000_000);
  const first = await berth.call('write_text_file', append('long', 'r-long', `${long}a`));
  expect(await berth.call('write_text_file', append('long', 'r-long', `${long}a`))).toEqual(first);
  expect((await berth.fail('write_text_file', append('long', 'r-long', `${long}b`))).code).toBe('E_CONFLICT');
  expect(berth.read('long')).toHaveLength(long.length + 1);
});

test('a call cut off by a crash says interrupted, and is never run again', async () => {
  const call = { command: 'echo run >> cut; sleep 300', request_id: 'r4' };
  const cut = berth.attempt('run_terminal_command', call).catch(() => 'lost');
  await expect.poll(() => berth.read('cut')).toBe('run\n');
  await berth.restart();
  expect(await cut).toBe('lost');
  const { data } = await berth.call('run_terminal_command', call);
  expect(data.status).toBe('interrupted');
  expect((await berth.call('task_result', { id: data.id })).data.status).toBe('interrupted');
  expect(berth.read('cut')).toBe('run\n');
  expect((await berth.cli('audit', '--tool', 'run_terminal_command')).stdout).toMatch(/unfinished.*sleep 300/);
});
