import { type ChildProcess, fork } from 'node:child_process';
import { on, once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { runtimeFolder } from '../server/runtimes/folders/layout.ts';
import { birthOf, type SandboxRecord, saveRecord } from '../server/runtimes/local/record.ts';
import { liveRecord } from '../test/support/sandbox-record.ts';
import { type RunningBerth, withBerth } from './support/berth.ts';
import { growthDuring, memoryOf } from './support/memory.ts';
import { megabytes, ms, type Row } from './support/report.ts';
import { median, percentile, timeOf } from './support/timing.ts';

const COUNT = 1000;
const CLIENTS = 4;
/** Long enough for two rounds of the server's upkeep. */
const CALLING_MS = 65_000;
const CALL_PAUSE_MS = 20;
const GOALS = { memoryMb: 1024, callMs: 50, relinkMs: 30_000 };

const NAMES = Array.from({ length: COUNT }, (_, index) => `many-${index}`);

/** Gives every workspace the record of a running sandbox, so that the `local` runtime links to the stand-in. */
async function adopt(dataDir: string, pid: number, socket: string): Promise<void> {
  const model = liveRecord(runtimeFolder(dataDir, 'default')) as SandboxRecord;
  for (const name of NAMES) {
    const folder = runtimeFolder(dataDir, name);
    mkdirSync(folder, { recursive: true });
    symlinkSync(socket, join(folder, 'link.sock'));
    const specification = model.specification.replaceAll('/default/', `/${name}/`);
    await saveRecord(folder, { ...model, pid, birth: birthOf(pid), specification });
  }
}

async function untilLinked(daemons: ChildProcess, count: number): Promise<void> {
  for await (const [linked] of on(daemons, 'message', { signal: AbortSignal.timeout(600_000) }))
    if (linked === count) return;
}

async function callTimes({ call }: RunningBerth): Promise<number[]> {
  const samples: number[] = [];
  const end = performance.now() + CALLING_MS;
  async function client(): Promise<void> {
    while (performance.now() < end) {
      const workspace = NAMES[Math.floor(Math.random() * COUNT)];
      samples.push(await timeOf(() => call('read_text_file', { workspace, path: 'file' })));
      await delay(CALL_PAUSE_MS);
    }
  }
  await Promise.all(Array.from({ length: CLIENTS }, client));
  return samples;
}

export function measureMany(): Promise<Row[]> {
  const config = { workspaces: Object.fromEntries(NAMES.map((name) => [name, {}])) };
  return withBerth({ config }, async (berth) => {
    const { server } = berth;
    const socket = join(server.dir, 'daemons.sock');
    const daemons = fork(new URL('support/daemons.entry.ts', import.meta.url), [socket]);
    try {
      await once(daemons, 'message');
      await adopt(server.dataDir, daemons.pid as number, socket);
      await Promise.all([untilLinked(daemons, COUNT), server.restart()]);
      await Promise.all([untilLinked(daemons, 0), server.stop('SIGKILL')]);
      const relink = await timeOf(() => Promise.all([untilLinked(daemons, COUNT), server.start()]));

      const pid = server.process?.pid as number;
      const linked = memoryOf(pid).rss;
      let samples: number[] = [];
      const growth = await growthDuring([pid], async () => {
        samples = await callTimes(berth);
      });
      const slowest = percentile(samples, 0.99);
      const listing = await timeOf(() => berth.call('list_workspaces'));
      return [
        {
          work: `The server's memory with ${COUNT} linked workspaces, at its peak under calls`,
          figure: megabytes(linked + growth),
          beside: `once linked: ${megabytes(linked)}`,
          goal: megabytes(GOALS.memoryMb),
          met: linked + growth <= GOALS.memoryMb,
        },
        {
          work: `A small read in any of them, 99th percentile of ${samples.length} by ${CLIENTS} clients`,
          figure: ms(slowest),
          beside: `median ${ms(median(samples))}, longest ${ms(percentile(samples, 1))}; list_workspaces ${ms(listing)}`,
          goal: ms(GOALS.callMs),
          met: slowest <= GOALS.callMs,
        },
        {
          work: 'From starting the server after a SIGKILL until all are linked again',
          figure: ms(relink),
          goal: ms(GOALS.relinkMs),
          met: relink <= GOALS.relinkMs,
        },
      ];
    } finally {
      daemons.kill();
    }
  });
}
