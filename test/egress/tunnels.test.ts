import { EventEmitter, once } from 'node:events';
import { connect, createServer } from 'node:http2';
import { createServer as createSocketServer, type Socket } from 'node:net';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { Tunnels } from '../../sandbox-image/daemon/egress/tunnels.ts';
import { serveTunnels } from '../../server/features/egress/tunnel-session.ts';
import { ownBerth } from '../support/berth.ts';
import { listen, TEST_RESOLVER } from '../support/loopback.ts';
import { needs } from '../support/programs.ts';
import { MORE_THAN_BUFFERS } from '../support/slow-reader.ts';

test('a storm of abandoned connections leaves the workspace its network', async () => {
  const tunnels = new Tunnels();
  const daemon = createServer().on('stream', (stream) => {
    stream.on('error', () => {}).respond();
    tunnels.attach(stream);
  });
  const link = connect(`http://127.0.0.1:${await listen(daemon as any)}`);
  onTestFinished(() => {
    link.destroy();
    daemon.close();
  });
  function openSession() {
    if (link.destroyed) return;
    const stream = link.request({ ':method': 'POST' }).on('error', () => {});
    stream.once('close', openSession);
    stream.once('response', () => serveTunnels(stream, async () => ({ socket: new PassThrough() })));
  }
  openSession();

  const open = () => tunnels.open('echo.test:7', new EventEmitter());
  for (let round = 0; round < 20; round++) {
    const opened = await Promise.allSettled(Array.from({ length: 100 }, open));
    for (const each of opened) if (each.status === 'fulfilled') each.value.destroy();
  }
  const echo = async () =>
    `${(await once((await open()).end('hello'), 'data', { signal: AbortSignal.timeout(5000) }))[0]}`;
  await expect.poll(echo, { timeout: 20_000 }).toBe('hello');
}, 40_000);

const BOTH_WAYS = `
  const echoed = () => new Promise((resolve) => {
    const options = { host: '127.0.0.1', port: new URL(process.env.HTTPS_PROXY).port, method: 'CONNECT', path: process.argv[2] };
    require('node:http').request(options).end().on('connect', (_response, socket) => {
      let bytes = 0;
      socket.on('data', (chunk) => (bytes += chunk.length)).on('end', () => resolve(bytes)).end(Buffer.alloc(2 ** 21));
    });
  });
  Promise.all(Array.from({ length: 48 }, echoed)).then((all) => console.log(all.reduce((sum, each) => sum + each)));
`;

needs('bwrap')('much data in both directions at once all arrives', async () => {
  const echo = createSocketServer({ allowHalfOpen: true }, (socket) => socket.on('error', () => {}).pipe(socket));
  onTestFinished(() => void echo.close());
  const host = `echo.test:${await listen(echo as any)}`;
  const berth = await ownBerth({ env: { ...TEST_RESOLVER, BERTH_NETWORK_PRIVATE_HOSTS: host } }).open();
  berth.write({ 'both.cjs': BOTH_WAYS });
  expect(await berth.sh(`node both.cjs ${host}`)).toBe(`${48 * 2 ** 21}\n`);
});

needs('bwrap', 'curl')('a slow reader gets the end of a reply whose host has closed the connection', async () => {
  const reply = Buffer.concat([Buffer.from('HTTP/1.0 200 OK\r\n\r\n'), Buffer.alloc(MORE_THAN_BUFFERS)]);
  const origin = createSocketServer((socket) => socket.once('data', () => socket.end(reply, () => socket.destroy())));
  onTestFinished(() => void origin.close());
  const host = `origin.test:${await listen(origin as any)}`;
  const berth = await ownBerth({ env: { ...TEST_RESOLVER, BERTH_NETWORK_PRIVATE_HOSTS: host } }).open();
  for (const way of ['--no-proxytunnel', '--proxytunnel']) {
    const size = await berth.sh(`curl -sS ${way} --limit-rate 12M -o /dev/null -w '%{size_download}' http://${host}`);
    expect(Number(size)).toBe(MORE_THAN_BUFFERS);
  }
});

const MANY = `
  const options = { host: '127.0.0.1', port: new URL(process.env.HTTPS_PROXY).port, method: 'CONNECT', path: process.argv[2] };
  for (let count = 0; count < 300; count++) require('node:http').request(options).end().on('connect', (_response, socket) => socket.resume());
`;

needs('bwrap')('256 connections are open at once, and further ones wait their turn', async () => {
  const sockets: Socket[] = [];
  const origin = createSocketServer((socket) => sockets.push(socket.on('error', () => {}).resume()));
  onTestFinished(() => void origin.close());
  const host = `origin.test:${await listen(origin as any)}`;
  const berth = await ownBerth({ env: { ...TEST_RESOLVER, BERTH_NETWORK_PRIVATE_HOSTS: host } }).open();
  berth.write({ 'many.cjs': MANY });
  await berth.call('start_background_process', { command: `node many.cjs ${host}` });
  await expect.poll(() => sockets.length).toBe(256);
  for (const socket of sockets.slice(0, 10)) socket.end();
  await expect.poll(() => sockets.length).toBe(266);
  for (const socket of sockets.slice(10)) socket.end();
  await expect.poll(() => sockets.length).toBe(300);
});
