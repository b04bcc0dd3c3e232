import { expect, test } from 'vitest';
import { ownBerth, useBerth } from '../support/berth.ts';

const berth = useBerth();
const dataOf = async (tool, input = {}) => (await berth.call(tool, input)).data;

test('processes, terminals, logs and ids outlast a server that is killed in the middle of a call', async () => {
  const shell = await dataOf('start_background_process', {
    command: 'echo before; cat',
    tty: true,
    wait_for: 'before',
  });
  const command = 'echo once >> began; until [ -e go ]; do sleep 0.05; done; echo completed';
  const cutOff = berth.call('run_terminal_command', { command }).catch(() => {});
  await expect.poll(() => berth.sh('cat began || true')).toBe('once\n');
  await berth.restart();
  await cutOff;

  const { processes } = await dataOf('list_background_processes');
  expect(processes).toMatchObject([
    { id: shell.id, pid: shell.pid, status: 'running' },
    { command, status: 'running' },
  ]);
  await dataOf('write_process_input', { id: shell.id, text: 'after\n', wait_for: 'after\n' });
  expect((await dataOf('read_process_output', { id: shell.id })).output).toBe('before\nafter\nafter\n');
  berth.write({ go: '' });
  const followed = await dataOf('read_process_output', { id: processes[1].id, wait_ms: 20_000 });
  expect(followed).toMatchObject({ exitCode: 0, output: 'completed\n' });
  expect(berth.read('began')).toBe('once\n');
});

test('after the daemon is killed, lost processes are interrupted, keep their logs, and are not run again', async () => {
  const finished = await dataOf('run_terminal_command', { command: 'echo kept; exit 5' });
  const command = 'echo once >> started; echo first; seq 1000000; echo last; sleep 300';
  const lost = await dataOf('start_background_process', { command, wait_for: 'last\n' });
  const killing = await berth.fail('run_terminal_command', { command: 'echo once >> killed; kill -9 $PPID; sleep 5' });
  expect(killing.code).toBe('E_WORKSPACE_UNAVAILABLE');

  const { text, data } = await berth.call('read_process_output', { id: lost.id });
  expect(data).toMatchObject({ status: 'interrupted', exitCode: null, output: lost.output, cursor: lost.cursor });
  expect(text).toContain('interrupted');
  expect(await dataOf('read_process_output', { id: finished.id })).toMatchObject({ exitCode: 5, output: 'kept\n' });
  expect((await berth.fail('write_process_input', { id: lost.id, text: 'x' })).message).toContain('interrupted');
  expect(await dataOf('stop_background_process', { id: lost.id })).toMatchObject({ status: 'interrupted', stopped: 0 });

  const { processes } = await dataOf('list_background_processes');
  expect(processes.filter(({ status }) => status === 'running')).toEqual([]);
  const next = await dataOf('run_terminal_command', { command: 'cat started killed' });
  expect(next.stdout).toBe('once\nonce\n');
  expect([finished, ...processes].map(({ id }) => id)).not.toContain(next.id);
});

test("a command that outlasts the server's wait comes back as a process, not as a task", async () => {
  const berth = await ownBerth({ env: { BERTH_CALL_WAIT_MS: '4000' } }).open();
  await berth.call('list_files');
  const { data } = await berth.call('run_terminal_command', { command: 'sleep 300' });
  expect(data).toMatchObject({ status: 'running', id: expect.stringMatching(/^p_/) });
});
