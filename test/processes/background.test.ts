import { describe, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { countProcesses, freePort, listenOnLoopback } from './system.ts';

const berth = useBerth();
const dataOf = (tool) => async (input) => (await berth.call(tool, input)).data;
const start = dataOf('start_background_process');
const read = dataOf('read_process_output');
const write = dataOf('write_process_input');
const stop = dataOf('stop_background_process');
const listed = async (id) => (await dataOf('list_background_processes')({})).processes.find((entry) => entry.id === id);

describe('reading', () => {
  test('consumes nothing, and a cursor gives only what is new', async () => {
    const { id, cursor, output } = await start({ command: 'echo one; read; echo two; read', wait_for: 'one\n' });
    expect(output).toBe('one\n');
    expect(await write({ id, text: '\n', wait_for: 'two\n' })).toMatchObject({ output: 'two\n', status: 'running' });
    expect((await read({ id })).output).toBe('one\ntwo\n');
    expect((await read({ id })).output).toBe('one\ntwo\n');
    expect((await read({ id, cursor })).output).toBe('two\n');
    expect((await berth.fail('read_process_output', { id, cursor: 99 })).message).toContain('ends at cursor 8');
    await stop({ id });
  });

  test('holds back half a character or escape sequence until the rest comes', async () => {
    const command = String.raw`printf 'caf\xc3'; read; printf '\xa9 \e[3'; read; printf '1mred'`;
    const first = await start({ command, wait_for: 'caf' });
    const second = await write({ id: first.id, text: '\n', wait_for: 'é' });
    const third = await write({ id: first.id, text: '\n', wait_ms: 20_000 });
    expect([first.output, second.output, third.output]).toEqual(['caf', 'é ', 'red']);
  });

  test('a process can be named in place of its id', async () => {
    const { id } = await start({ command: 'echo named', name: 'web', wait_ms: 20_000 });
    expect(await read({ id: 'web' })).toMatchObject({ id, output: 'named\n', exitCode: 0 });
    const twins = await Promise.all([1, 2].map(() => start({ command: 'cat', name: 'twin', wait_ms: 0 })));
    expect((await berth.fail('stop_background_process', { id: 'twin' })).code).toBe('E_CONFLICT');
    await Promise.all(twins.map((twin) => stop({ id: twin.id })));
    expect((await berth.fail('read_process_output', { id: 'nobody' })).code).toBe('E_NOT_FOUND');
  });
});

describe('waiting', () => {
  test.each([
    [String.raw`printf 'ready in \e[1m42\e[0m ms\n'`, String.raw`^ready in \d+ ms$`],
    ['echo READY', '(?i)ready'],
    ["printf 'Continue? [y/N] '", 'Continue? [y/N]'],
    ["printf 'Sure (y/n'", '(y/n'],
    ["printf rea; sleep 0.1; printf 'dy'", 'ready'],
    ['yes | head -c 20000000; echo needle; yes | head -c 20000000', 'ne+dle'],
  ])('the output of `%s` meets the pattern %s', async (command, wait_for) => {
    const { id, waitResult } = await start({ command: `${command}; read`, wait_for });
    expect(waitResult).toBe('met');
    await stop({ id });
  });

  test('ends when the process does, or when the time is up', async () => {
    const ended = await berth.call('start_background_process', { command: 'echo failed; exit 2', wait_for: 'ready' });
    expect(ended.data).toMatchObject({ waitResult: 'ended', exitCode: 2, output: 'failed\n' });
    expect(ended.text).toContain('ended before');
    const { id, ...late } = await start({ command: 'cat', wait_for: 'ready', wait_ms: 50 });
    expect(late).toMatchObject({ waitResult: 'timeout', status: 'running' });
    await stop({ id });
  });

  test('a pattern that backtracks for ever is given up, and the process goes on', async () => {
    const { id, ...result } = await start({ command: `echo ${'a'.repeat(60)}b; cat`, wait_for: '^(a+)+$' });
    expect(result).toMatchObject({ waitResult: 'pattern_too_slow', status: 'running' });
    expect((await write({ id, text: 'alive\n', wait_for: 'alive' })).waitResult).toBe('met');
    await stop({ id });
  });

  test('a port is waited for, and tied to the command whose grandchild listens', async () => {
    const port = await freePort();
    berth.write({ 'serve.cjs': `require('net').createServer().listen(${port}, '127.0.0.1')` });
    const { id, ...result } = await start({ command: "sh -c 'node serve.cjs; true'; true", wait_for_port: port });
    expect(result).toMatchObject({ waitResult: 'met', ports: [port] });
    expect(await listed(id)).toMatchObject({ status: 'running', ports: [port] });
    const second = await start({ command: 'node serve.cjs', wait_for_port: port });
    expect(second).toMatchObject({ waitResult: 'ended', output: expect.stringContaining('EADDRINUSE'), ports: [] });
    await stop({ id });
    expect(await listed(id)).toMatchObject({ status: 'exited', ports: [] });
  });

  test("a port outside the workspace is not one of the workspace's", async () => {
    const { server, port } = await listenOnLoopback();
    const { id, ...result } = await start({ command: 'cat', wait_for_port: port, wait_ms: 150 });
    expect(result).toMatchObject({ waitResult: 'timeout', ports: [] });
    await stop({ id });
    server.close();
  });
});

describe('input without a terminal', () => {
  test('takes text, Enter and the end of input', async () => {
    const { id } = await start({ command: 'sort', wait_ms: 0 });
    await write({ id, text: 'b', keys: ['Enter'], wait_ms: 0 });
    expect(await write({ id, text: 'a\n', eof: true, wait_ms: 20_000 })).toMatchObject({
      output: 'a\nb\n',
      exitCode: 0,
    });
  });

  test('Ctrl+C interrupts', async () => {
    const { id } = await start({ command: 'echo up; cat', wait_for: 'up' });
    expect((await write({ id, keys: ['Ctrl+C'], wait_ms: 20_000 })).signal).toBe('SIGINT');
  });

  test('input that cannot be taken is refused, naming the cause', async () => {
    const { id } = await start({ command: 'sleep 300', wait_ms: 0 });
    const refusal = (input) => berth.fail('write_process_input', { id, wait_ms: 0, ...input });
    expect((await refusal({})).message).toContain('nothing to send');
    expect((await refusal({ cols: 80 })).message).toContain('has no terminal');
    expect((await refusal({ keys: ['Entr'] })).message).toContain('"Entr" is not a key');
    await write({ id, text: 'x'.repeat(2_000_000), wait_ms: 0 });
    expect((await refusal({ text: 'more' })).code).toBe('E_BUSY');
    await write({ id, eof: true, wait_ms: 0 });
    expect((await refusal({ text: 'more' })).message).toContain('is closed');
    await stop({ id });
  });
});

describe('stopping', () => {
  test('ends children that changed group, left the session, were orphaned or cleared their environment', async () => {
    const bystander = await start({ command: 'sleep 311', wait_ms: 0 });
    const { id } = await start({
      command: `sleep 310 & (set -m; sleep 310 &); setsid -f sleep 310; env -i setsid -f sleep 310 &>/dev/null; wait`,
      wait_ms: 0,
    });
    await expect.poll(() => countProcesses(berth, 'sleep 310')).toBe(4);
    expect(await stop({ id })).toMatchObject({ status: 'exited', signal: 'SIGTERM' });
    expect(await countProcesses(berth, 'sleep 310')).toBe(0);
    expect(await countProcesses(berth, 'sleep 311')).toBe(1);
    await stop({ id: bystander.id });
  });

  test('kills what ignores TERM, and can be repeated', async () => {
    const { id } = await start({ command: "trap '' TERM; echo armed; sleep 312", wait_for: 'armed' });
    expect((await stop({ id })).signal).toBe('SIGKILL');
    expect((await berth.call('stop_background_process', { id })).text).toContain('had already ended');
  });

  test('lets a process clean up on the signal that was asked for', async () => {
    const { id } = await start({ command: "trap 'echo tidied; exit 0' INT; echo armed; read", wait_for: 'armed' });
    expect((await berth.fail('stop_background_process', { id, signal: 'STOP' })).code).toBe('E_INVALID_ARGUMENT');
    expect((await stop({ id, signal: ' int' })).exitCode).toBe(0);
    expect((await read({ id })).output).toBe('armed\ntidied\n');
  });
});
