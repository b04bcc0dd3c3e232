import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { needs } from '../support/programs.ts';

const berth = useBerth();
const open = async (command, more = {}) =>
  (await berth.call('start_background_process', { command, tty: true, ...more })).data;
const write = async (id, input) => (await berth.call('write_process_input', { id, ...input })).data;
const screenOf = async (id) => (await berth.call('read_process_output', { id, screen: true })).data.screen;
const UNTIL_EXIT = { wait_ms: 30_000 };

needs('python3')('python3 is driven at its prompt, interrupted and left', async () => {
  const { id } = await open('python3 -q', { wait_for: '>>> ', env: { PYTHON_BASIC_REPL: '1' } });
  expect((await write(id, { text: '6 * 7\n', wait_for: '>>> ' })).output).toBe('6 * 7\n42\n>>> ');
  await write(id, { text: 'import time; print("asleep"); time.sleep(300)\n', wait_for: '^asleep' });
  expect((await write(id, { keys: ['C-c'], wait_for: '>>> ' })).output).toContain('KeyboardInterrupt');
  // Python leaves by SIGINT if its last statement was interrupted.
  await write(id, { text: 'pass\n', wait_for: '>>> ' });
  expect(await write(id, { eof: true, ...UNTIL_EXIT })).toMatchObject({ status: 'exited', exitCode: 0 });
});

needs('git')('git add -p stages one hunk of two', async () => {
  await berth.sh("git init -q repo && cd repo && seq 30 > f && git add f && sed -i 's/^1$/first/; s/^30$/last/' f");
  const { id, output } = await open('git add -p', { cwd: 'repo', wait_for: 'Stage this hunk' });
  expect(output).toContain('+first');
  expect((await write(id, { text: 'y\n', wait_for: 'Stage this hunk' })).output).toContain('+last');
  expect((await write(id, { text: 'n', keys: ['Enter'], ...UNTIL_EXIT })).exitCode).toBe(0);
  expect(await berth.sh('cd repo && git show :f | sed -n "1p;30p"')).toBe('first\n30\n');
});

needs('vim')('vim shows its screen unasked, and edits a file', async () => {
  berth.write({ 'note.txt': 'alpha\nbeta\n' });
  const { id, screen } = await open('vim --clean note.txt', { cols: 40, rows: 6, wait_for: 'beta' });
  expect(screen).toMatch(/^alpha\nbeta/);
  await write(id, { keys: ['Down', 'A'], wait_ms: 0 });
  await write(id, { text: ' café', keys: ['Escape'], wait_ms: 0 });
  await expect.poll(() => screenOf(id)).toMatch(/^alpha\nbeta café\n~/);
  expect((await berth.call('read_process_output', { id })).text).toMatch(/^\[screen, caret at row 2, .*\nalpha\n/);
  expect((await write(id, { text: ':wq\n', ...UNTIL_EXIT })).exitCode).toBe(0);
  expect(berth.read('note.txt')).toBe('alpha\nbeta café\n');
});

needs('npm')('npm init is answered question by question', async () => {
  berth.write({ 'app/index.js': '' });
  const { id } = await open('npm init --no-update-notifier', { cwd: 'app', wait_for: 'package name:' });
  let { output } = await write(id, { text: 'answered\n', wait_for: 'version:' });
  for (let asked = 0; !output.includes('Is this OK?') && asked < 15; asked++) {
    ({ output } = await write(id, { keys: ['Enter'], wait_for: String.raw`^[a-z ]+: |Is this OK\?` }));
    if (output.includes('About to write')) {
      ({ output } = (await berth.call('read_process_output', { id, wait_for: 'Is this OK?' })).data);
    }
  }
  expect((await write(id, { text: 'yes\n', ...UNTIL_EXIT })).exitCode).toBe(0);
  expect(JSON.parse(berth.read('app/package.json')).name).toBe('answered');
});

test('a password asked for on /dev/tty is taken and not shown', async () => {
  const { id } = await open('read -rsp "Password: " word < /dev/tty; echo "got $(wc -c <<< $word)"', {
    wait_for: ': ',
  });
  expect((await write(id, { text: 'hunter2\n', ...UNTIL_EXIT })).output).toBe('got 8\n');
});

test('the echo of what was typed does not meet wait_for', async () => {
  const { id } = await open('echo up; read; read; echo finished', { wait_for: 'up\n' });
  expect((await write(id, { text: 'finished\n', wait_for: 'finished', wait_ms: 200 })).waitResult).toBe('timeout');
  expect((await write(id, { text: 'finished\n', wait_for: 'finished' })).waitResult).toBe('met');
});

test('a program learns of a new size, and gets an answer when it asks where the cursor is', async () => {
  const ask = String.raw`stty -echo; printf '\e[6n'; read -rd R place; echo "at $(cut -c3- <<< $place)"`;
  const { id, output } = await open(`stty size; ${ask}; read; stty size`, { cols: 50, rows: 10, wait_for: 'at .*\n' });
  expect(output).toBe('10 50\nat 2;1\n');
  expect((await write(id, { cols: 70, text: '\n', ...UNTIL_EXIT })).output).toBe('10 70\n');
});

test('the last output and screen survive the exit, however much came just before it', async () => {
  const ended = await Promise.all([1, 2, 3, 4].map(() => open('seq 60000', { rows: 3, ...UNTIL_EXIT })));
  for (const { id, output, exitCode } of ended) {
    expect([exitCode, output.slice(-12)]).toEqual([0, '59999\n60000\n']);
    expect(await screenOf(id)).toBe('59999\n60000');
  }
});

test('writing to or resizing a dead terminal is a clear error', async () => {
  const { id } = await open('exit 4', UNTIL_EXIT);
  for (const input of [{ text: 'x' }, { cols: 80 }]) {
    expect(await berth.fail('write_process_input', { id, ...input })).toMatchObject({
      code: 'E_CONFLICT',
      message: expect.stringContaining('has exited (code 4)'),
    });
  }
});

test('no other command holds a terminal open, and an interactive shell stops without KILL', async () => {
  const { id } = await open('bash --norc', { wait_for: '[$#] $' });
  expect(await berth.sh('ls -l /proc/self/fd')).not.toContain('ptmx');
  expect((await berth.call('stop_background_process', { id })).data.signal).toBe('SIGHUP');
});

test('a terminal takes many variables, and refuses more than it can be given safely', async () => {
  const withVariables = (length: number) => {
    const env = Object.fromEntries(Array.from({ length }, (_, index) => [`V${index}`, `value ${index}`]));
    return { command: 'echo $V700', tty: true, env, wait_ms: 10_000 };
  };
  for (let round = 0; round < 5; round++)
    expect((await berth.call('start_background_process', withVariables(750))).data.output).toContain('value 700');
  expect(await berth.fail('start_background_process', withVariables(801))).toMatchObject({ code: 'E_TOO_LARGE' });
});
