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

const NO_PORTS = '{"ports":[]}';

/** `answer` is told how many calls came before. */
async function daemonThat(answer: (stream: ServerHttp2Stream, calls: number) => void) {
  const streams: ServerHttp2Stream[] = [];
  const server = createServer().on('stream', (stream: ServerHttp2Stream) => {
    stream.on('error', () => {}).resume();
    answer(stream, streams.push(stream) - 1);
  });
  const link = await linkTo(server);
  return { streams, call: (options = {}) => link.call('ports.list', {}, options) };
}

function send(stream: ServerHttp2Stream, body: string | Buffer, status = 200) {
  stream.respond({ ':status': status });
  stream.end(body);
}

test("a daemon's error reaches its caller, and the next call works", async () => {
  const error = '{"code":"E_NOT_FOUND","message":"none"}';
  const { call } = await daemonThat((stream, calls) =>
    calls === 1 ? send(stream, error, 400) : send(stream, NO_PORTS),
  );
  expect(await call()).toEqual({ ports: [] });
  await expect(call()).rejects.toMatchObject({ code: 'E_NOT_FOUND', message: 'none' });
  expect(await call()).toEqual({ ports: [] });
});

test.each([
  ['text that is not JSON', (stream) => send(stream, 'nonsense'), /no reply to ports.list/],
  ['two replies', (stream) => send(stream, NO_PORTS + NO_PORTS), /no reply to ports.list/],
  ['half a reply and ends', (stream) => send(stream, '{"po'), /no reply to ports.list/],
  ['a reset', (stream) => stream.destroy(new Error()), /link .* broke/],
  ['a reply of 33 MB', (stream) => send(stream, Buffer.alloc(33 * 2 ** 20, 'x')), /more than 32 MB/],
])('a daemon that sends %s fails that call alone', async (_name, misbehave, message) => {
  const { call } = await daemonThat((stream, calls) => (calls === 1 ? misbehave(stream) : send(stream, NO_PORTS)));
  await call();
  await expect(call()).rejects.toMatchObject({
    code: 'E_WORKSPACE_UNAVAILABLE',
    message: expect.stringMatching(message),
  });
  expect(await call()).toEqual({ ports: [] });
});

test.each([
  ['timed out', () => ({ timeoutMs: 200 }), 'E_TIMEOUT'],
  ['was cancelled', () => ({ signal: AbortSignal.timeout(200) }), 'E_CONFLICT'],
])('the stream of a call that %s is reset, and the next call works', async (_name, options, code) => {
  const { streams, call } = await daemonThat((stream, calls) => calls !== 1 && send(stream, NO_PORTS));
  await call();
  await expect(call(options())).rejects.toMatchObject({ code });
  await vi.waitUntil(() => streams[1]?.closed, 30_000);
  expect(await call()).toEqual({ ports: [] });
});

test.each(['cancel', 'lost link'])('a %s aborts the running handler, and not an earlier one', async (cause) => {
  const signals: AbortSignal[] = [];
  const list = (_input, { signal }) => (signals.push(signal) === 1 ? { ports: [] } : once(signal, 'abort'));
  const link = await linkTo(createLinkServer({ 'ports.list': list }, {}));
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
    const piece = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constantFrom('\n', '\r\n', '\u2028'));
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

  test('an unknown operation is refused, and the next call works', async () => {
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
