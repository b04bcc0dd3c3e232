import { strictEqual } from 'node:assert';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { Agent, type IncomingMessage, request } from 'node:http';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { freePort } from '../test/deploy/free-port.ts';
import { type RunningBerth, withBerth } from './support/berth.ts';
import { growthDuring } from './support/memory.ts';
import { megabytes, ms, type Row } from './support/report.ts';
import { interleave } from './support/timing.ts';

const GOAL_ADDED_MS = 2;
const GOAL_RATE = 250;
const GOAL_GROWTH = 50;

const MEGABYTE = 2 ** 20;
const DOWNLOAD_MEGABYTES = 1024;
const SLOW_RATE = 10;
const SLOW_MEGABYTES = 150;

const APP = `import { createServer } from 'node:http';
import { Readable } from 'node:stream';
const megabyte = Buffer.alloc(${MEGABYTE}, 'berth');
createServer((request, response) => {
  if (request.url === '/') return response.end('hello');
  response.setHeader('content-length', ${DOWNLOAD_MEGABYTES * MEGABYTE});
  Readable.from(Array(${DOWNLOAD_MEGABYTES}).fill(megabyte)).pipe(response);
}).listen(Number(process.argv[2]), '127.0.0.1');`;

type Get = (path: string) => Promise<IncomingMessage>;

function getter(url: string, headers: Record<string, string> = {}): Get {
  const { hostname, port } = new URL(url);
  const agent = new Agent({ keepAlive: true });
  return async (path) => {
    const [reply] = await once(request({ hostname, port, path, headers, agent }).end(), 'response');
    strictEqual(reply.statusCode, 200);
    return reply;
  };
}

async function shareApp({ server, call, files }: RunningBerth): Promise<{ direct: Get; previewed: Get }> {
  const port = await freePort();
  writeFileSync(join(files, 'app.mjs'), APP);
  await call('start_background_process', { command: `node app.mjs ${port}`, wait_for_port: port });
  const shared = await call<{ url: string }>('share_preview', { port, confirm_public: true });
  const { host, pathname, search } = new URL(shared.structuredContent.url);
  const claim = request(server.url + pathname + search, { method: 'POST', headers: { host } });
  const [entered] = (await once(claim.end(), 'response')) as [IncomingMessage];
  const cookie = entered.resume().headers['set-cookie']?.[0]?.split(';')[0] ?? '';
  return { direct: getter(`http://127.0.0.1:${port}`), previewed: getter(server.url, { host, cookie }) };
}

async function fetchSmall(get: Get): Promise<void> {
  await once((await get('/')).resume(), 'end');
}

async function download(get: Get): Promise<void> {
  const reply = await get('/large');
  let size = 0;
  reply.on('data', (chunk) => (size += chunk.length));
  await once(reply, 'end');
  strictEqual(size, DOWNLOAD_MEGABYTES * MEGABYTE);
}

async function readSlowly(get: Get): Promise<void> {
  const start = performance.now();
  let read = 0;
  for await (const chunk of await get('/large')) {
    read += chunk.length / MEGABYTE;
    if (read >= SLOW_MEGABYTES) return;
    const earlyMs = start + (read / SLOW_RATE) * 1000 - performance.now();
    if (earlyMs > 10) await setTimeout(earlyMs);
  }
  throw new Error('The download ended early.');
}

/** The workspace shares the host's network, so that the same app can be reached with no preview between. */
export function measurePreviews(): Promise<Row[]> {
  return withBerth({ env: { BERTH_NETWORK: 'full' } }, async (berth) => {
    const { direct, previewed } = await shareApp(berth);
    // First, while nothing has yet made the server grow.
    const growth = await growthDuring([berth.server.process?.pid as number], () => readSlowly(previewed));
    const small = await interleave(
      { direct: () => fetchSmall(direct), previewed: () => fetchSmall(previewed) },
      { rounds: 20, runs: 100, warmUp: 5 },
    );
    const large = await interleave(
      { direct: () => download(direct), previewed: () => download(previewed) },
      { rounds: 3, warmUp: 0 },
    );
    const added = small.previewed - small.direct;
    const rate = (elapsed: number): number => (DOWNLOAD_MEGABYTES * 1000) / elapsed;
    return [
      {
        work: 'small request through a preview',
        figure: `${ms(small.previewed)}, ${ms(added)} added`,
        beside: `direct ${ms(small.direct)}`,
        goal: `≤ ${GOAL_ADDED_MS} ms added`,
        met: added <= GOAL_ADDED_MS,
      },
      {
        work: '1 GB download through a preview',
        figure: `${megabytes(rate(large.previewed))}/s`,
        beside: `direct ${megabytes(rate(large.direct))}/s`,
        goal: `≥ ${GOAL_RATE} MB/s`,
        met: rate(large.previewed) >= GOAL_RATE,
      },
      {
        work: `server's growth while that download is read at ${SLOW_RATE} MB/s`,
        figure: megabytes(growth),
        goal: `< ${GOAL_GROWTH} MB`,
        met: growth < GOAL_GROWTH,
      },
    ];
  });
}
