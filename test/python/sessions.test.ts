import { describe, expect } from 'vitest';
import { ownBerth, useBerth } from '../support/berth.ts';
import { appears, run, withPython as test } from './support.ts';

const berth = useBerth();
const py = (code?: string, more?: object) => run(berth, code, more);
const loop = (mark: string) => `count = 0\nopen("${mark}", "w").close()\nwhile True:\n    count += 1`;
const stop = async (session: string) =>
  berth.call('stop_background_process', { id: `Python session ${session} of owner` });

describe('code', () => {
  test('keeps its variables, and a function may hold a blank line', async () => {
    const first = await py('def double(x):\n    y = x * 2\n\n    return y\n\ntotal = double(21)');
    expect(first).toMatchObject({ status: 'ok', output: '', value: null, error: null, files: [], session: 'main' });
    expect(first.text).toMatch(/^\(no output\)\nNew session: Python 3\.\d+\.\d+ at \S+python3, IPython \d/);
    expect(await py('total, double(2)')).toMatchObject({ value: '(42, 4)', notes: [], text: '[value]\n(42, 4)' });
    expect((await py('_[0]')).value).toBe('42');
    expect((await py('total;')).value).toBeNull();
    expect((await py('\uFEFFtext = """é\r\n😀"""\r\ntext')).value).toBe("'é\\n😀'");
  });

  test('gives what it and its children print, in order', async () => {
    const { output, value } = await py(
      'import os, sys\nprint("a")\nprint("b", file=sys.stderr)\nos.system("echo c")\nword = "d"\n!echo {word}; exit 3\nprint("e", end="")\n7',
    );
    expect([output, value]).toEqual(['a\nb\nc\nd\n[exit code 3]\ne', '7']);
    expect((await py('import asyncio\nawait asyncio.sleep(0, "awaited")')).value).toBe("'awaited'");
  });

  test('that fails is a result with its traceback, and what it did before stays', async () => {
    await py('def divide(n):\n    return 1 / n');
    const failed = await py('print("before")\nkept = 5\ndivide(0)');
    expect(failed).toMatchObject({ status: 'error', output: 'before\n', value: null });
    expect(failed.error).toMatch(/^Traceback.*divide\(0\).*return 1 \/ n.*ZeroDivisionError: division by zero$/s);
    expect(failed.text).toContain(`[error]\n${failed.error}`);
    for (const [code, error] of [
      ['def broken(:', 'SyntaxError'],
      ['input()', 'EOFError'],
      ['%nonsense', 'UsageError'],
      ['import sys; sys.exit(2)', 'SystemExit'],
      ['exit()', 'SystemExit'],
    ])
      expect(await py(code), code).toMatchObject({ status: 'error', error: expect.stringContaining(error!) });
    expect((await py('kept')).value).toBe('5');
  });

  test('with much output keeps its head and tail, and says where the rest is', async () => {
    const result = await py('for n in range(50000): print("line", n)\n"v" * 100000');
    expect(result.truncated).toBe(true);
    expect(result.output).toMatch(/^line 0\n.*left out.*line 49999\n$/s);
    expect(result.value).toMatch(/^'v+\n.*left out.*\nv+'$/);
    expect(result.text.length).toBeLessThan(30_000);
    expect(result.text).toContain(`id ${result.processId} and cursor ${result.cursor}`);
    const { data } = await berth.call('read_process_output', { id: result.processId, cursor: result.cursor });
    expect(data.output).toMatch(/^line 0\nline 1\n/);
  });

  test('can fork, use a pool, import the project and close its own output', async () => {
    berth.write({ 'helper.py': 'ANSWER = 42' });
    const code =
      'import multiprocessing as mp\ndef square(n): return n * n\nwith mp.Pool(2) as p: r = p.map(square, [2, 3])\nr';
    expect((await py(code)).value).toBe('[4, 9]');
    expect((await py('import os, helper\nif os.fork(): os.wait()\nhelper.ANSWER')).value).toBe('42');
    expect((await py('os.close(1)\n"answered"')).value).toBe("'answered'");
    await py(undefined, { reset: true });
  });

  test('is refused clearly if it is missing or too long, as is a bad name or folder', async () => {
    const codeOf = async (args: Record<string, unknown>) => (await berth.fail('run_code', args)).code;
    expect(await codeOf({})).toBe('E_INVALID_ARGUMENT');
    expect(await codeOf({ code: '#'.repeat(200_000) })).toBe('E_TOO_LARGE');
    expect(await codeOf({ code: '1', session: 'a\nb' })).toBe('E_INVALID_ARGUMENT');
    expect(await codeOf({ code: '1', session: 'lost', cwd: 'missing' })).toBe('E_NOT_FOUND');
    expect(await codeOf({ code: '1', session: 'lost', cwd: '/etc' })).toBe('E_OUTSIDE_WORKSPACE');
  });
});

describe('an endless loop', () => {
  test('is interrupted by timeout_ms, with the state kept', async () => {
    const result = await py(loop('first'), { timeout_ms: 1500 });
    expect(result).toMatchObject({ status: 'interrupted', error: expect.stringContaining('KeyboardInterrupt') });
    expect(result.text).toContain('after timeout_ms (1500). The session keeps its variables.');
    expect((await py('count > 0')).value).toBe('True');
  });

  test('makes another call E_BUSY, and is interrupted by one that asks for it', async () => {
    const running = py(loop('second'));
    await appears(berth, 'second');
    const { code, message } = await berth.fail('run_code', { code: 'count = -1', timeout_ms: 100 });
    expect([code, message]).toEqual(['E_BUSY', expect.stringContaining('interrupt: true')]);
    expect((await py('count >= 0', { interrupt: true })).value).toBe('True');
    expect((await running).status).toBe('interrupted');
  });

  test('in a shell line is interrupted too, and the lines after it do not run', async () => {
    const running = py('after = False\n!touch shell; sleep 1000\nafter = True');
    await appears(berth, 'shell');
    expect((await py('after', { interrupt: true })).value).toBe('False');
    expect((await running).status).toBe('interrupted');
  });

  test('that ignores the interrupt is reported, and a reset ends it', async () => {
    const running = py('import signal, time\nsignal.signal(2, signal.SIG_IGN)\nopen("deaf", "w")\ntime.sleep(1000)');
    await appears(berth, 'deaf');
    expect((await berth.fail('run_code', { interrupt: true, timeout_ms: 100 })).code).toBe('E_BUSY');
    expect(await running).toMatchObject({ status: 'stuck', text: expect.stringContaining('reset: true') });
    expect((await py('"time" in dir()', { reset: true })).value).toBe('False');
  });

  test('outlives a server that is killed, and the variables outlive both', async () => {
    await py('before = "kept"');
    const running = py(loop('restart')).catch(() => 'dropped');
    await appears(berth, 'restart');
    await berth.restart();
    expect(await running).toBe('dropped');
    expect(await py('before, count > 0', { interrupt: true })).toMatchObject({ value: "('kept', True)", notes: [] });
  });
});

describe('a session', () => {
  test('runs calls that come at once in turn, each with its own output', async () => {
    await py('import time\nsteps = []', { reset: true });
    const code = (name: string) =>
      `steps.append("${name}")\ntime.sleep(0.2)\nprint("${name}")\nsteps.append("${name}")`;
    const results = await Promise.all(['a', 'b', 'c'].map((name) => py(code(name))));
    expect(results.map(({ output }) => output)).toEqual(['a\n', 'b\n', 'c\n']);
    expect((await py('"".join(steps)')).value).toMatch(/^'(aa|bb|cc){3}'$/);
  });

  test('starts once for two first calls, and shares nothing with another', async () => {
    const [one, two] = await Promise.all([py('a = 1', { session: 'Other ' }), py('b = 2', { session: 'other' })]);
    expect(one.processId).toBe(two.processId);
    expect((await py('a + b, "steps" in dir()', { session: 'other' })).value).toBe('(3, False)');
    await stop('other');
  });

  test('says so when it dies in a call, with what it had printed', async () => {
    const died = await py('import os\ngone = 1\nprint("last words")\nos.kill(os.getpid(), 9)');
    expect(died).toMatchObject({ status: 'died', output: 'last words\n' });
    expect(died.text).toMatch(/The session died: it was killed \(SIGKILL\).*variables are gone/);
    const next = await py('gone');
    expect([next.error, next.notes]).toEqual([expect.stringContaining('NameError'), [expect.stringMatching(/^New/)]]);
  });

  test('says so when it ended between calls', async () => {
    await stop('main');
    expect((await py('1')).notes[0]).toBe(
      'The earlier session has ended: its process was stopped. Its variables are gone.',
    );
    await berth.api('POST', '/api/workspaces/:workspace/stop', { workspace: 'default' });
    expect((await py('1')).notes[0]).toContain('its workspace stopped. Its variables are gone.');
    expect((await py('1')).notes).toEqual([]);
  });

  test('is a process whose log a person can read, and which takes no typed input', async () => {
    const { processId: id, cursor } = await py('print("seen")\n6 * 7');
    expect((await berth.call('read_process_output', { id, cursor })).data.output).toBe('seen\n42\n');
    expect((await berth.fail('write_process_input', { id, text: '{}\n' })).code).toBe('E_CONFLICT');
  });

  test('is interrupted by task_cancel, and ends when it is left unused', async () => {
    const own = await ownBerth({ env: { BERTH_CALL_WAIT_MS: '1000', BERTH_PYTHON_IDLE_MINUTES: '0.08' } }).open();
    const { data } = await own.attempt('run_code', { code: loop('task') });
    await appears(own, 'task');
    const after = run(own, 'count >= 0');
    await own.call('task_cancel', { id: data.taskId });
    expect((await after).value).toBe('True');
    expect((await own.call('task_result', { id: data.taskId })).text).toContain('interrupted by task_cancel');
    const status = async () => (await own.call('list_background_processes', {})).data.processes?.[0]?.status;
    await expect.poll(status, { timeout: 60_000, interval: 500 }).toBe('exited');
    expect((await run(own, '1')).notes[0]).toContain('it was not used for a long time');
  });
});

describe("a project's .venv", () => {
  const inApp = { session: 'app', cwd: 'app/src' };

  test('is used though it lacks IPython, and gets no other package from the system', async () => {
    berth.write({ 'app/src/.keep': '' });
    await py('1', inApp);
    await berth.sh(
      'python3 -m venv --without-pip .venv && echo "NAME = 7" > $(echo .venv/lib/*/site-packages)/own.py',
      {
        cwd: 'app',
      },
    );
    await berth.sh('! app/.venv/bin/python -c "import IPython"');
    expect((await py('1', inApp)).notes).toEqual([expect.stringContaining('older than app/.venv')]);
    const result = await py('import own\n!which python\nown.NAME', { ...inApp, reset: true });
    expect(result).toMatchObject({ output: '/workspace/app/.venv/bin/python\n', value: '7' });
    expect(result.notes[0]).toContain('at /workspace/app/.venv/bin/python, IPython');
    const missing = await py('import pandas', { session: 'app' });
    expect(missing.text).toMatch(/ModuleNotFoundError.*Only the packages of app\/\.venv/s);
    expect((await berth.fail('run_code', { code: '1', session: 'app', cwd: '.' })).code).toBe('E_CONFLICT');
  });

  test('in which no IPython loads still runs code, and says what is missing', async () => {
    await berth.sh('echo "raise ImportError(\'too old\')" > $(echo app/.venv/lib/*/site-packages)/IPython.py');
    const result = await py('def f():\n    x = 2\n\n    return x\nprint("hi")\nf()', { ...inApp, reset: true });
    expect(result).toMatchObject({ output: 'hi\n', value: '2' });
    expect(result.notes[0]).toContain('without IPython (too old)');
    expect((await py('f() / 0', inApp)).error).toMatch(/^Traceback.*f\(\) \/ 0.*ZeroDivisionError/s);
    expect((await py('while True: pass', { ...inApp, timeout_ms: 300 })).status).toBe('interrupted');
    expect((await py('f()', inApp)).value).toBe('2');
  });

  test('at the root is used by default, and a broken one is an error', async () => {
    await berth.sh('python3 -m venv --without-pip .venv');
    expect((await py('import sys; sys.prefix', { reset: true })).value).toBe("'/workspace/.venv'");
    await berth.sh('ln -sf /missing/python .venv/bin/python');
    expect((await berth.fail('run_code', { code: '1', reset: true })).message).toContain('venv --clear .venv');
  });
});
