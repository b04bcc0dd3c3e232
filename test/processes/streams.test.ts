import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { runTerminalCommand } from '../../server/features/processes/tools/run-terminal-command.ts';
import { Task } from '../../server/kernel/calls/task.ts';
import { STDIO_CALLER } from '../../server/kernel/identity/credentials.ts';
import { useDaemon } from './daemon.ts';
import { listenOnLoopback } from './system.ts';

const daemon = useDaemon();
const hasIpv6 = Object.values(networkInterfaces()).some((all) => all.some(({ address }) => address === '::1'));
const until = (pattern) => ({ ms: 30_000, pattern });
const outputOf = async (id) => (await daemon.call('processes.read', { id })).output;

async function serve(onConnection, host = '127.0.0.1', cwd = undefined) {
  const script = `require('net').createServer({ allowHalfOpen: true }, ${onConnection}).listen(0, '${host}', () => console.log('up'))`;
  const launch = { command: 'node -e "$SCRIPT"', env: { SCRIPT: script }, cwd, wait: until('up') };
  const { id, ports } = await daemon.call('processes.start', launch);
  return { id, port: ports[0] };
}

function collect(stream) {
  const seen = { text: '' };
  stream.on('data', (chunk) => {
    seen.text += chunk;
  });
  return seen;
}

describe('ports.dial', () => {
  const answersWithDigest = `(s) => s.pipe(require('crypto').createHash('sha256').setEncoding('hex')).pipe(s)`;

  test.for(['127.0.0.1', '::1'])('reaches a server on %s, which answers after a half-close', async (host, { skip }) => {
    skip(host === '::1' && !hasIpv6, 'this machine has no IPv6 loopback');
    mkdirSync(join(daemon.files, 'site'), { recursive: true });
    const { id, port } = await serve(answersWithDigest, host, 'site');
    const { stream, output } = await daemon.link.open('ports.dial', { port });
    expect(output).toMatchObject({ port, address: host, cwd: 'site', processId: id, program: 'node' });
    const { connection: _connection, ...listener } = output;
    expect((await daemon.call('ports.list')).ports).toContainEqual(listener);
    const body = randomBytes(10_000_000);
    const answer = collect(stream.end(body));
    await once(stream, 'end');
    expect(answer.text).toBe(createHash('sha256').update(body).digest('hex'));
  });

  test('still carries bytes to a server that has ended its own side', async () => {
    const { id, port } = await serve(`(s) => s.end('bye').on('data', (d) => console.log('heard ' + d))`);
    const { stream } = await daemon.link.open('ports.dial', { port });
    await once(stream.resume(), 'end');
    stream.end('late');
    await expect.poll(() => outputOf(id)).toContain('heard late');
  });

  test('holds a server back while nobody reads, and hangs up on it when the stream is destroyed', async () => {
    const { id, port } = await serve(`(s) => {
      s.on('error', () => {}).on('close', () => console.log('closed'));
      s.write(Buffer.alloc(200e6), (error) => error || console.log('all sent'));
    }`);
    const { stream } = await daemon.link.open('ports.dial', { port });
    await once(stream, 'readable');
    const held = await daemon.call('processes.read', { id, wait: { ms: 700, pattern: 'all sent' } });
    expect(held.waitResult).toBe('timeout');
    stream.destroy();
    await expect.poll(() => outputOf(id)).toContain('closed');
  });

  test("refuses a port that is not the workspace's, or no longer is, and lists the open ones", async () => {
    const [kept, gone] = await Promise.all([serve('(s) => s.end()'), serve('(s) => s.end()')]);
    await daemon.call('ports.list');
    await daemon.call('processes.stop', { id: gone.id });
    const outside = await listenOnLoopback();
    for (const { port } of [gone, outside]) {
      await expect(daemon.link.open('ports.dial', { port })).rejects.toMatchObject({
        code: 'E_NOT_FOUND',
        message: expect.stringContaining(`${kept.port} (node)`),
      });
    }
    outside.server.close();
  });
});

describe('processes.attach', () => {
  test('each viewer gets the screen so far, then raw bytes; any can type, leave, or see the end', async () => {
    const command = String.raw`printf '\e[31mearlier\e[0m\n'; read a; stty size; printf '\e[1m%s\e[0m' "$a"; read`;
    const { id } = await daemon.call('processes.start', { command, tty: true, cols: 50, wait: until('earlier') });
    const [first, second] = await Promise.all([1, 2].map(() => daemon.link.open('processes.attach', { id })));
    expect(first.output).toEqual({ cols: 50, rows: 30 });
    const seen = [collect(first.stream), collect(second.stream)];
    await daemon.call('processes.resize', { id, cols: 61, rows: 11 });
    first.stream.write('typed\r');
    for (const viewer of seen) {
      await expect.poll(() => viewer.text).toContain('11 61\r\n\x1b[1mtyped');
      expect(viewer.text).toContain('\x1b[31mearlier');
    }
    await once(first.stream.end(), 'close');
    expect((await daemon.call('processes.read', { id })).status).toBe('running');
    second.stream.write('\r');
    await once(second.stream, 'end');
    expect((await daemon.call('processes.read', { id, wait: { ms: 20_000 } })).exitCode).toBe(0);
  });

  test('a stalled viewer holds nothing up, and skips to the current screen', async () => {
    const command = String.raw`read; yes $'\e[0m\e[0m\e[0m\e[0m\e[0m\e[0m\e[0m' | head -n 400000; echo finale; read`;
    const { id } = await daemon.call('processes.start', { command, tty: true });
    const { stream } = await daemon.link.open('processes.attach', { id });
    const { cursor } = await daemon.call('processes.write', { id, text: '\n', wait: until('finale') });
    const seen = collect(stream);
    await expect.poll(() => seen.text.slice(-200)).toContain('finale');
    expect(seen.text.length).toBeLessThan(cursor / 2);
    stream.destroy();
  });
});

describe('cancelling', () => {
  const find = async (command) => (await daemon.call('processes.list')).processes.find((p) => p.command === command);
  const contextOf = ({ signal }, waitMs) => ({
    caller: STDIO_CALLER,
    workspace: { call: daemon.link.call.bind(daemon.link), environmentFor: async () => ({}) },
    signal,
    waitLeftMs: () => waitMs,
  });

  test("cancelling the tool's task stops its command", async () => {
    const task = new Task('caller', 'run_terminal_command');
    const running = runTerminalCommand.run({ command: 'sleep 320' }, contextOf(task, 45_000));
    await expect.poll(() => find('sleep 320')).toBeDefined();
    task.cancel();
    expect(await running).toMatchObject({ status: 'exited', signal: 'SIGTERM' });
  });

  test('a task that is already cancelled starts no command', async () => {
    const task = new Task('caller', 'run_terminal_command');
    task.cancel();
    const context = contextOf(task, 1);
    await expect(runTerminalCommand.run({ command: 'sleep 319' }, context)).rejects.toMatchObject({
      name: 'AbortError',
    });
    expect(await find('sleep 319')).toBeUndefined();
  });

  test('a dropped link stops nothing', async () => {
    const link = daemon.connect();
    const running = link.call('processes.run', { command: 'sleep 321', waitMs: 30_000, cancelKey: 'key' });
    await expect.poll(() => find('sleep 321')).toBeDefined();
    link.close();
    await expect(running).rejects.toMatchObject({ code: 'E_WORKSPACE_UNAVAILABLE' });
    const { id } = await find('sleep 321');
    expect((await daemon.call('processes.read', { id, wait: { ms: 200 } })).status).toBe('running');
  });
});
