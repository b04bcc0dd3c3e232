import { createServer as createHttp2Server, type ServerHttp2Stream } from 'node:http2';
import { createServer } from 'node:net';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { needs } from '../support/programs.ts';
import { linkTo } from './fake-daemon.ts';

const berth = useBerth();

const answering = (status: number, send: (stream: ServerHttp2Stream) => void) =>
  createHttp2Server().on('stream', (stream: ServerHttp2Stream) => {
    stream.on('error', () => {}).resume();
    stream.respond({ ':status': status });
    send(stream);
  });

function* endless() {
  for (;;) yield Buffer.alloc(2 ** 20, 'x');
}

test.each([
  [
    'bytes that are not the protocol',
    () => createServer((socket) => socket.on('error', () => {}).end('x'.repeat(100))),
    /link .* broke/,
  ],
  ['text that is not JSON', () => answering(200, (stream) => stream.end('nonsense')), /no reply to ports.list/],
  ['JSON of another shape', () => answering(200, (stream) => stream.end('{"ports":7}')), /no reply to ports.list/],
  ['an unknown error code', () => answering(400, (stream) => stream.end('{"code":"E_OWN","message":""}')), /no reply/],
  ['an endless reply', () => answering(200, (stream) => Readable.from(endless()).pipe(stream)), /more than 32 MB/],
])('a daemon that sends %s gives a coded error', async (_name, daemon, message) => {
  const link = await linkTo(daemon());
  await expect(link.call('ports.list', {})).rejects.toMatchObject({
    code: 'E_WORKSPACE_UNAVAILABLE',
    message: expect.stringMatching(message),
  });
});

test.each([
  ['never answers', () => createServer((socket) => socket.on('error', () => {}).resume())],
  ['never finishes its answer', () => answering(200, (stream) => stream.write('{'))],
])('a daemon that %s times out', async (_name, daemon) => {
  const link = await linkTo(daemon());
  await expect(link.call('ports.list', {}, { timeoutMs: 200 })).rejects.toMatchObject({ code: 'E_TIMEOUT' });
});

needs('bwrap')('a call that kills the daemon is not run again, and the next call finds a new one', async () => {
  const failure = await berth.fail('run_terminal_command', { command: 'echo run >> runs; kill -9 $PPID; sleep 5' });
  expect(failure).toMatchObject({
    code: 'E_WORKSPACE_UNAVAILABLE',
    message: expect.stringContaining('may or may not'),
  });
  expect(await berth.sh('cat runs')).toBe('run\n');
});
