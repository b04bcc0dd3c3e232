import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { needs } from '../support/programs.ts';
import { countProcesses } from './system.ts';

const berth = useBerth({ env: { NODE_ENV: 'production', SERVER_ONLY_SECRET: 'not-for-commands' } });
const run = async (command, more = {}) => (await berth.call('run_terminal_command', { command, ...more })).data;

describe('a command', () => {
  test('gives its two streams and its exit code, as text and as data', async () => {
    const { text, data } = await berth.call('run_terminal_command', { command: 'echo out; echo err >&2; exit 3' });
    expect(data).toMatchObject({ status: 'exited', exitCode: 3, signal: null, timedOut: false, cursor: 8 });
    expect(data).toMatchObject({ stdout: 'out\n', stderr: 'err\n', outputTruncated: false });
    expect(text).toBe('out\n[stderr]\nerr\n[exit code 3]');
  });

  test('can be run as terminal_execute', async () => {
    expect((await berth.call('terminal_execute', { command: 'echo hi' })).data.stdout).toBe('hi\n');
  });

  test('takes a folder, variables and input', async () => {
    berth.write({ 'sub dir/file': '' });
    const result = await run('pwd; echo "$WORD"; cat', { cwd: 'sub dir', env: { WORD: '$(x) é' }, stdin: 'in' });
    expect(result.stdout).toMatch(/\/sub dir\n\$\(x\) é\nin$/);
  });

  test('reads megabytes of input, or leaves them unread', async () => {
    const stdin = 'x'.repeat(3_000_000);
    expect((await run('wc -c', { stdin })).stdout.trim()).toBe('3000000');
    expect((await run('true', { stdin })).exitCode).toBe(0);
  });

  test('can open /dev/stdin, /dev/stdout and /dev/stderr', async () => {
    const result = await run('cat /dev/stdin | tee /dev/stderr > /dev/stdout', { stdin: 'through\n' });
    expect(result).toMatchObject({ exitCode: 0, stdout: 'through\n', stderr: 'through\n' });
  });

  test("runs with a PATH and a BASH_ENV of the caller's", async () => {
    berth.write({ 'rc.sh': 'GREETING=hello' });
    expect((await run('echo $GREETING', { env: { PATH: '/nowhere', BASH_ENV: './rc.sh' } })).stdout).toBe('hello\n');
  });

  test('that is killed names the signal', async () => {
    expect(await run('kill -9 $$')).toMatchObject({ status: 'exited', exitCode: null, signal: 'SIGKILL' });
  });

  test('starts as a shell would start it: no signal ignored or blocked, no stray descriptor, pipes that block', async () => {
    const { stdout } = await run("grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/$$/fd; true");
    expect(stdout.split(/\s+/).join(' ')).toBe(`SigBlk: ${'0'.repeat(16)} SigIgn: ${'0'.repeat(16)} 0 1 2 `);
    expect((await run('grep -h flags /proc/self/fdinfo/[012]', { stdin: '' })).stdout).toMatch(
      /^(flags:\s+0[01]\n){3}$/,
    );
    expect((await run('yes | head -1; echo $PIPESTATUS')).stdout).toBe('y\n141\n');
  });

  test('leaves the daemon no descriptor, folder or zombie, whether it starts or not', async () => {
    const held = async () => (await run('sleep 0.2; ls /proc/$PPID/fd | wc -l; readlink /proc/$PPID/cwd')).stdout;
    await run('mkdir -p closed open && chmod 0 closed');
    const before = await held();
    const env = Object.fromEntries(Array.from({ length: 70 }, (_, n) => [`BULK${n}`, 'x'.repeat(100_000)]));
    for (let round = 0; round < 3; round++) {
      expect((await berth.fail('run_terminal_command', { command: 'true', cwd: 'closed' })).code).toBe('E_PERMISSION');
      expect((await berth.fail('run_terminal_command', { command: 'true', stdin: '', env })).code).toBe('E_TOO_LARGE');
      expect((await run('exit 255', { cwd: 'open', stdin: 'unread' })).exitCode).toBe(255);
    }
    await run('chmod 755 closed');
    await expect.poll(held).toBe(before);
    expect((await run('ps --ppid $PPID -o stat=')).stdout).not.toContain('Z');
  });

  test('that exits in a millisecond keeps its output and exit code, among many at once', async () => {
    const numbers = Array.from({ length: 40 }, (_, n) => n);
    const results = await Promise.all(numbers.map((n) => run(`echo ${n}; exit ${n}`)));
    expect(results.map(({ stdout, exitCode }) => [stdout, exitCode])).toEqual(numbers.map((n) => [`${n}\n`, n]));
  });

  test('runs beside another', async () => {
    const meet = (mine, other) => run(`touch ${mine}; until [ -e ${other} ]; do sleep 0.02; done`);
    expect((await Promise.all([meet('a', 'b'), meet('b', 'a')])).map(({ exitCode }) => exitCode)).toEqual([0, 0]);
  });

  test("sees nothing of the server's environment", async () => {
    const { stdout } = await run('env');
    expect(stdout).toMatch(/^HOME=/m);
    for (const leak of ['NODE_ENV', 'not-for-commands', berth.token]) expect(stdout).not.toContain(leak);
  });

  test("is the out-of-memory killer's choice before the daemon", async () => {
    const { stdout } = await run('cat /proc/self/oom_score_adj /proc/$PPID/oom_score_adj; true');
    const [command, daemon] = stdout.split('\n').map(Number);
    expect(command).toBeGreaterThan(daemon);
  });

  test.each([
    [{ cwd: 'missing' }, 'E_NOT_FOUND', 'missing'],
    [{ cwd: 'plain.txt' }, 'E_NOT_A_DIRECTORY', 'plain.txt'],
    [{ cwd: '../..' }, 'E_OUTSIDE_WORKSPACE', '../..'],
    [{ command: 'echo a\0b' }, 'E_INVALID_ARGUMENT', 'NUL'],
    [{ command: `echo ${'x'.repeat(140_000)}` }, 'E_TOO_LARGE', 'stdin'],
    [{ env: { 'A=B': 'c' } }, 'E_INVALID_ARGUMENT', 'A=B'],
  ])('with bad input is refused, naming the cause (%#)', async (input, code, cause) => {
    berth.write({ 'plain.txt': '' });
    const failure = await berth.fail('run_terminal_command', { command: 'true', ...input });
    expect(failure).toMatchObject({ code, message: expect.stringContaining(cause) });
  });
});

describe('waiting and lifetime', () => {
  test('a command that leaves a child behind returns at once, and the child goes on printing to its log', async () => {
    const result = await run('(until [ -e go ]; do sleep 0.02; done; echo late; sleep 301) & echo hi');
    expect(result).toMatchObject({ status: 'exited', exitCode: 0, stdout: 'hi\n' });
    berth.write({ go: '' });
    const { id, cursor } = result;
    await expect.poll(async () => (await berth.call('read_process_output', { id, cursor })).data.output).toBe('late\n');
    expect((await berth.call('list_background_processes', {})).data.processes).toContainEqual(
      expect.objectContaining({ id, childrenRunning: true }),
    );
    await berth.call('stop_background_process', { id });
    expect(await countProcesses(berth, 'sleep 301')).toBe(0);
  });

  test('a command that outlasts the wait goes on, and is followed by its id', async () => {
    const first = await run('until [ -e finish ]; do sleep 0.02; done; echo finished; exit 7', { wait_ms: 20 });
    expect(first).toMatchObject({ status: 'running', exitCode: null });
    berth.write({ finish: '' });
    const { data } = await berth.call('read_process_output', { id: first.id, cursor: first.cursor, wait_ms: 600_000 });
    expect(data).toMatchObject({ status: 'exited', exitCode: 7, output: 'finished\n' });
  });

  test('timeout_ms ends the command and its children', async () => {
    const result = await run('sleep 302 & sleep 302; touch survived', { timeout_ms: 300 });
    expect(result).toMatchObject({ status: 'exited', timedOut: true, signal: 'SIGTERM' });
    await expect.poll(() => countProcesses(berth, 'sleep 302')).toBe(0);
    expect(existsSync(join(berth.files, 'survived'))).toBe(false);
  });

  needs('git')('git never waits for a pager, an editor or a password', async () => {
    const git = 'git -c user.name=owner -c user.email=owner@example.com -c core.editor=vi -c core.pager=less';
    await run(`git init -q repo && cd repo && seq 500 > f && git add f && ${git} commit -qm first && echo x >> f`);
    expect((await run(`${git} --paginate log -p`, { cwd: 'repo' })).stdout).toContain('+500');
    expect(await run(`${git} commit -a`, { cwd: 'repo' })).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('empty commit message'),
    });
    const asked = await run('git credential fill', { stdin: 'protocol=https\nhost=example.invalid\n\n' });
    expect(asked).toMatchObject({ exitCode: 128, stderr: expect.stringContaining('prompts disabled') });
  });

  test('a prompt on the input or on /dev/tty fails at once', async () => {
    expect((await run('read -r answer')).exitCode).toBe(1);
    expect((await run('read -r answer < /dev/tty')).exitCode).toBe(1);
  });
});

describe('output', () => {
  test('has no colours, and a redrawn progress bar is one line', async () => {
    const command = String.raw`printf '\e[1;31mred\e[0m\r\n'; for n in $(seq 9000); do printf '\r\e[K%s of 9000' $n; done; echo`;
    expect(await run(command)).toMatchObject({ stdout: 'red\n9000 of 9000\n', outputTruncated: false });
  });

  test('that is long keeps its head, its tail and its errors, and can be paged through whole', async () => {
    const { text, data } = await berth.call('run_terminal_command', { command: 'echo oops >&2; seq 50000' });
    expect(data).toMatchObject({ outputTruncated: true, stderr: 'oops\n' });
    expect(data.stdout).toMatch(/^1\n2\n.*bytes left out.*\n50000\n$/s);
    expect(text).toContain(data.id);
    expect(text.length).toBeLessThan(30_000);
    expect(JSON.stringify(data).length).toBeLessThan(31_000);
    let whole = '';
    for (let page = { cursor: 0, remainingBytes: 1 }; page.remainingBytes > 0; whole += page.output) {
      page = (await berth.call('read_process_output', { id: data.id, cursor: page.cursor, max_bytes: 99_999 })).data;
    }
    expect(whole.replace('oops\n', '')).toBe(Array.from({ length: 50_000 }, (_, n) => `${n + 1}\n`).join(''));
  });
});

describe('global installs go to the home folder', () => {
  needs('npm')('with npm', async () => {
    berth.write({
      'tool/package.json': JSON.stringify({ name: 'greet', version: '1.0.0', bin: { greet: 'greet.sh' } }),
      'tool/greet.sh': '#!/bin/sh\necho greetings\n',
    });
    await berth.sh('cd tool && npm install -g --offline --no-audit --no-update-notifier --install-links .');
    expect(await berth.sh('greet; [[ $(command -v greet) = $HOME/* ]] && echo at home')).toBe('greetings\nat home\n');
  });

  needs('pip3')('with pip', async () => {
    const info = 'wheel/salute-1.0.dist-info';
    berth.write({
      'wheel/salute.py': 'def main():\n    print("salutations")\n',
      [`${info}/METADATA`]: 'Metadata-Version: 2.1\nName: salute\nVersion: 1.0\n',
      [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
      [`${info}/entry_points.txt`]: '[console_scripts]\nsalute = salute:main\n',
      [`${info}/RECORD`]: '',
    });
    const wheel = '../salute-1.0-py3-none-any.whl';
    const install = `cd wheel && python3 -m zipfile -c ${wheel} * && pip3 install --no-index --disable-pip-version-check ${wheel}`;
    expect(await run(install)).toMatchObject({ exitCode: 0 });
    expect(await berth.sh('salute; [[ $(command -v salute) = $HOME/* ]] && echo at home')).toBe(
      'salutations\nat home\n',
    );
  });
});
