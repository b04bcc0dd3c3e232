import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, type ServerHttp2Stream } from 'node:http2';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { createLinkServer } from '../../sandbox-image/daemon/link-server.ts';
import { useDaemon } from '../processes/daemon.ts';
import { linkTo } from './fake-daemon.ts';

const NO_PORTS = '200 {"ports":[]}\n';

/** `answer` is told how many calls came before. */
async function daemonThat(answer: (stream: ServerHttp2Stream, calls: number) => void) {
  const streams: ServerHttp2Stream[] = [];
  let calls = 0;
  const server = createServer().on('stream', (stream: ServerHttp2Stream) => {
    streams.push(stream);
    stream.respond({ ':status': 200 });
    stream.on('error', () => {});
    stream.on('data', () => answer(stream, calls++));
  });
  const link = Object.assign(await linkTo(server), { keepsStreams: true });
  return { streams, call: (options = {}) => link.call('ports.list', {}, options) };
}

test('calls in a row share one stream, also after an error', async () => {
  const error = '400 {"code":"E_NOT_FOUND","message":"none"}\n';
  const { streams, call } = await daemonThat((stream, calls) => stream.write(calls === 1 ? error : NO_PORTS));
  expect(await call()).toEqual({ ports: [] });
  await expect(call()).rejects.toMatchObject({ code: 'E_NOT_FOUND', message: 'none' });
  expect(await call()).toEqual({ ports: [] });
  expect(streams).toHaveLength(1);
});

test('calls side by side have a stream each, which the next burst uses again', async () => {
  const { streams, call } = await daemonThat((stream) => stream.write(NO_PORTS));
  for (let burst = 0; burst < 3; burst++) await Promise.all(Array.from({ length: 80 }, () => call()));
  expect(streams).toHaveLength(80);
});

test.each([
  ['text that is not JSON', (stream) => stream.write('200 nonsense\n'), /no reply to ports.list/],
  ['no status', (stream) => stream.write('{"ports":[]}\n'), /no reply/],
  ['two replies', (stream) => stream.write(NO_PORTS + NO_PORTS), /no reply to ports.list/],
  ['half a reply and ends', (stream) => stream.end('200 {"po'), /no reply to ports.list/],
  ['a reset', (stream) => stream.destroy(new Error()), /link .* broke/],
  ['a line of 33 MB', (stream) => stream.write(Buffer.alloc(33 * 2 ** 20, 'x')), /more than 32 MB/],
])('a daemon that sends %s fails that call alone', async (_name, misbehave, message) => {
  const { call } = await daemonThat((stream, calls) => (calls === 1 ? misbehave(stream) : stream.write(NO_PORTS)));
  await call();
  await expect(call()).rejects.toMatchObject({
    code: 'E_WORKSPACE_UNAVAILABLE',
    message: expect.stringMatching(message),
  });
  expect(await call()).toEqual({ ports: [] });
});

test.each([
  ['speaks on', (stream) => stream.write('200 "unasked"\n')],
  ['ends', (stream) => stream.end()],
  ['resets', (stream) => stream.destroy(new Error())],
])('a stream that the daemon %s between calls is not used again', async (_name, misbehave) => {
  const { streams, call } = await daemonThat((stream) => stream.write(NO_PORTS));
  await call();
  const { session } = streams[0];
  misbehave(streams[0]);
  // Pings overtake other frames, so it takes more than one to know that those have arrived.
  for (let trip = 0; trip < 3; trip++) await new Promise((resolve) => session.ping(resolve));
  expect(await call()).toEqual({ ports: [] });
  expect(streams).toHaveLength(2);
});

test.each([
  ['timed out', () => ({ timeoutMs: 200 }), 'E_TIMEOUT'],
  ['was cancelled', () => ({ signal: AbortSignal.timeout(200) }), 'E_CONFLICT'],
])('the stream of a call that %s is reset, so that its reply cannot reach the next', async (_name, options, code) => {
  const { streams, call } = await daemonThat((stream, calls) => calls !== 1 && stream.write(NO_PORTS));
  await call();
  const reset = once(streams[0], 'close');
  await expect(call(options())).rejects.toMatchObject({ code });
  await reset;
  expect(await call()).toEqual({ ports: [] });
  expect(streams).toHaveLength(2);
});

test.each(['cancel', 'lost link'])('a %s aborts the running handler, and not an earlier one', async (cause) => {
  const signals: AbortSignal[] = [];
  const list = (_input, { signal }) => (signals.push(signal) === 1 ? { ports: [] } : once(signal, 'abort'));
  const link = Object.assign(await linkTo(createLinkServer({ 'ports.list': list }, {})), { keepsStreams: true });
  await link.call('ports.list', {});
  const cancellation = new AbortController();
  const failure = link.call('ports.list', {}, { signal: cancellation.signal }).catch(({ code }) => code);
  await vi.waitUntil(() => signals[1], 30_000);
  if (cause === 'cancel') cancellation.abort();
  else link.close();
  expect(await failure).toBe(cause === 'cancel' ? 'E_CONFLICT' : 'E_WORKSPACE_UNAVAILABLE');
  await vi.waitUntil(() => signals[1].aborted, 30_000);
  expect(signals[0].aborted).toBe(false);
});

describe('with the real daemon', () => {
  const daemon = useDaemon();

  test('any text arrives whole with the call that sent it, whatever runs beside it', async () => {
    const piece = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constantFrom('\n', '\r\n', '\n200 {}\n', '\u2028'));
    const text = fc
      .tuple(fc.array(piece), fc.constantFrom(1, 300))
      .map(([pieces, times]) => pieces.join('').repeat(times));
    const echo = async (stdin: string) => {
      const { id } = await daemon.call('processes.run', {
        command: 'cat > "$BERTH_PROCESS_ID"',
        stdin,
        waitMs: 30_000,
      });
      expect(readFileSync(join(daemon.files, id), 'utf8')).toBe(stdin);
    };
    await fc.assert(
      fc.asyncProperty(fc.array(text, { maxLength: 5 }), async (texts) => void (await Promise.all(texts.map(echo)))),
      { seed: 1, numRuns: 15 },
    );
  });

  test('thousands of failing calls, in bursts, leave the link open', async () => {
    const missing = () => daemon.call('files.readText', { path: 'missing' }).catch(({ code }) => code);
    for (let burst = 0; burst < 15; burst++) {
      expect(new Set(await Promise.all(Array.from({ length: 200 }, missing)))).toEqual(new Set(['E_NOT_FOUND']));
    }
    expect(daemon.link.isOpen).toBe(true);
  });

  test('an unknown operation is refused, and its stream serves the next call', async () => {
    await expect(daemon.call('files.invented')).rejects.toMatchObject({ code: 'E_UNSUPPORTED' });
    writeFileSync(join(daemon.files, 'lines'), 'one\ntwo\n');
    expect(await daemon.call('files.readText', { path: 'lines' })).toMatchObject({ text: 'one\ntwo\n' });
  });

  test('a call that is cancelled while it is still being sent does not run', async () => {
    const cancellation = new AbortController();
    const input = { command: 'touch ran', stdin: 'x'.repeat(20 * 2 ** 20), waitMs: 30_000 };
    const call = daemon.link.call('processes.run', input, { signal: cancellation.signal });
    cancellation.abort();
    await expect(call).rejects.toMatchObject({ code: 'E_CONFLICT' });
    await delay(500);
    expect(await daemon.call('processes.run', { command: 'test -e ran', waitMs: 30_000 })).toMatchObject({
      exitCode: 1,
    });
  });
});
