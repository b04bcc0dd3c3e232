import { strictEqual } from 'node:assert';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { Agent, type IncomingMessage, request } from 'node:http';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { freePort } from '../test/deploy/free-port.ts';
import { type RunningBerth, withBerth } from './support/berth.ts';
import { run } from './support/floors.ts';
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

/** One way to the app. */
interface Way {
  url: string;
  headers: Record<string, string>;
  agent: Agent;
}

const wayTo = (url: string, headers = {}): Way => ({ url, headers, agent: new Agent({ keepAlive: true }) });

async function shareApp({ server, call, files }: RunningBerth): Promise<{ direct: Way; previewed: Way }> {
  const port = await freePort();
  writeFileSync(join(files, 'app.mjs'), APP);
  await call('start_background_process', { command: `node app.mjs ${port}`, wait_for_port: port });
  const shared = await call('share_preview', { port, confirm_public: true });
  const { host, pathname, search } = new URL(shared.structuredContent.url);
  const claim = request(server.url + pathname + search, { method: 'POST', headers: { host } });
  const [entered] = (await once(claim.end(), 'response')) as [IncomingMessage];
  const cookie = entered.resume().headers['set-cookie']?.[0]?.split(';')[0] ?? '';
  return { direct: wayTo(`http://127.0.0.1:${port}`), previewed: wayTo(server.url, { host, cookie }) };
}

async function get({ url, headers, agent }: Way, path: string): Promise<IncomingMessage> {
  const [reply] = await once(request(url + path, { headers, agent }).end(), 'response');
  strictEqual(reply.statusCode, 200);
  return reply;
}

async function fetchSmall(way: Way): Promise<void> {
  await once((await get(way, '/')).resume(), 'end');
}

/** With curl: at this rate Node's client needs more of the processor than Berth does. */
async function download({ url, headers }: Way): Promise<void> {
  const sent = Object.entries(headers).flatMap(([name, value]) => ['--header', `${name}: ${value}`]);
  const options = ['--silent', '--noproxy', '*', '--output', '/dev/null', '--write-out', '%{size_download}'];
  strictEqual(Number(await run('curl', [...options, ...sent, `${url}/large`])), DOWNLOAD_MEGABYTES * MEGABYTE);
}

async function readSlowly(way: Way): Promise<void> {
  const start = performance.now();
  let read = 0;
  for await (const chunk of await get(way, '/large')) {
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
