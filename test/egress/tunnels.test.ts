import { EventEmitter, once } from 'node:events';
import { connect, createServer } from 'node:http2';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { Tunnels } from '../../sandbox-image/daemon/egress/tunnels.ts';
import { serveTunnels } from '../../server/egress/tunnel-session.ts';
import { listen } from './support.ts';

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
