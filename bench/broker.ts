import { strictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { CERTIFICATE } from '../test/broker/certificate.ts';
import { listen, TEST_RESOLVER } from '../test/support/loopback.ts';
import { withBerth } from './support/berth.ts';
import type { CallTool } from './support/client.ts';
import { growthDuring, processTree, sandboxPids } from './support/memory.ts';
import { megabytes, type Row } from './support/report.ts';
import { timeOf } from './support/timing.ts';

const VALUE = 'the-real-value-0123456789';
const MEGABYTE = Buffer.alloc(2 ** 20, 'berth');
/** Two sizes show whether memory grows with a body. */
const SIZES = [256, 1024];

/** Large bodies to and from a host with a brokered secret, over TLS on both sides. */
export async function measureBroker(): Promise<Row[]> {
  const dir = mkdtempSync(join(tmpdir(), 'berth-bench-'));
  execFileSync('sh', ['-ec', CERTIFICATE], { cwd: dir, stdio: 'pipe' });
  const keys = { key: readFileSync(join(dir, 'key.pem')), cert: readFileSync(join(dir, 'cert.pem')) };
  const host = createServer({ ...keys, requestTimeout: 0 }, async (request, response) => {
    let size = 0;
    for await (const chunk of request) size += chunk.length;
    if (request.headers.authorization !== VALUE) response.writeHead(401).end();
    else if (request.method === 'PUT') response.end(`${size}\n`);
    else Readable.from(Array.from({ length: Number(request.url?.slice(1)) }, () => MEGABYTE)).pipe(response);
  });
  const url = `https://api.test:${await listen(host)}`;
  const env = { ...TEST_RESOLVER, BERTH_NETWORK_PRIVATE_HOSTS: 'api.test', BERTH_CA_FILE: join(dir, 'cert.pem') };
  const curl = `curl -sSf -H "Authorization: $KEY"`;

  /** Each has a new server, so that its growth is from rest. */
  function measure(work: string, command: string, size: number): Promise<Row> {
    return withBerth({ env }, async ({ server, call }) => {
      await server.api('PUT', '/api/secrets/:name', {
        name: 'KEY',
        value: VALUE,
        hosts: [url],
        workspaces: ['default'],
      });
      await move(call, `${curl} ${url}/1 | wc -c`, 1);
      const pids = [server.process?.pid as number, ...sandboxPids(server.dataDir).flatMap(processTree)];
      let elapsed = 0;
      const growth = await growthDuring(pids, async () => {
        elapsed = await timeOf(() => move(call, command, size));
      });
      return { work, figure: `${megabytes((size * 1000) / elapsed)}/s; memory +${megabytes(growth)}` };
    });
  }

  try {
    const rows: Row[] = [];
    for (const size of SIZES) {
      const upload = `head -c ${size}M /dev/zero | ${curl} -T - ${url}/`;
      rows.push(await measure(`${size} MB to a brokered host`, upload, size));
      rows.push(await measure(`${size} MB from a brokered host`, `${curl} ${url}/${size} | wc -c`, size));
    }
    return rows;
  } finally {
    host.close().closeAllConnections();
    rmSync(dir, { recursive: true });
  }
}

/** `command` prints how many bytes arrived. */
async function move(call: CallTool, command: string, size: number): Promise<void> {
  const { id, status, stdout } = (await call('run_terminal_command', { command })).structuredContent;
  let reading = { status, output: stdout };
  while (reading.status === 'running')
    reading = (await call('read_process_output', { id, wait_for: 'the end', wait_ms: 40_000 })).structuredContent;
  strictEqual(Number(reading.output), size * MEGABYTE.length);
}
