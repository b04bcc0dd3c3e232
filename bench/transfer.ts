import { strictEqual } from 'node:assert';
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { withBerth } from './support/berth.ts';
import { growthDuring, memoryOfTree, processTree, sandboxPids } from './support/memory.ts';
import { megabytes, type Row } from './support/report.ts';
import { timeOf, type Work } from './support/timing.ts';

const REST_MS = 30_000;
const MEGABYTES = 1024;
const MEGABYTE = Buffer.alloc(2 ** 20, 'berth');

/** One gigabyte in by an upload link, and out again by a download link. */
export function measureTransfer(): Promise<Row[]> {
  return withBerth({}, async ({ server, call }) => {
    const linkFrom = async (tool: 'request_upload' | 'share_file'): Promise<string> =>
      (await call(tool, { path: 'big' })).structuredContent.url;

    async function upload(): Promise<void> {
      const outgoing = request(await linkFrom('request_upload'), { method: 'PUT' });
      Readable.from(Array.from({ length: MEGABYTES }, () => MEGABYTE)).pipe(outgoing);
      const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
      strictEqual(response.resume().statusCode, 200);
    }

    async function download(): Promise<void> {
      const [response] = await once(request(await linkFrom('share_file')).end(), 'response');
      let size = 0;
      for await (const chunk of response) size += chunk.length;
      strictEqual(size, MEGABYTES * MEGABYTE.length);
    }

    async function measure(work: string, transfer: Work): Promise<Row> {
      const pids = [server.process?.pid as number, ...sandboxPids(server.dataDir).flatMap(processTree)];
      let elapsed = 0;
      const growth = await growthDuring(pids, async () => {
        elapsed = await timeOf(transfer);
      });
      return { work, figure: `${megabytes((MEGABYTES * 1000) / elapsed)}/s; memory +${megabytes(growth)}` };
    }

    const rows = [await measure('1 GB by an upload link', upload), await measure('1 GB by a download link', download)];
    await sleep(REST_MS);
    const { rss } = memoryOfTree(sandboxPids(server.dataDir)[0] as number);
    const work = `the workspace's memory, ${REST_MS / 1000} s after both`;
    return [...rows, { work, figure: megabytes(rss), goal: '≤ 60 MB', met: rss <= 60 }];
  });
}
