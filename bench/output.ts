import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { alike, SMALL_FILE, SMALL_TEXT } from './peers.ts';
import { type RunningBerth, withBerth } from './support/berth.ts';
import { run } from './support/floors.ts';
import { growthDuring, memoryOf, memoryOfTree, processTree, sandboxPids } from './support/memory.ts';
import { megabytes, ms, type Row, times } from './support/report.ts';
import { interleave, percentile, timeOf } from './support/timing.ts';

const GIGABYTE = "yes 'a line of output from a build that prints far too much' | head -c 1000000000";
const FLOOD_MS = 10_000;
const REST_MS = 60_000;

/** Heavy output, what it does to other calls, and memory before and after. */
export function measureOutput(): Promise<Row[]> {
  return withBerth({ config: { workspaces: { default: {}, noisy: {} } } }, async (berth) => {
    writeFileSync(join(berth.files, SMALL_FILE), SMALL_TEXT);
    await berth.call('run_terminal_command', { command: 'true' });
    await sleep(REST_MS);
    const idle = memoryRows(berth, 'idle');
    const load = [await gigabyte(berth), await readBesideFlood(berth)];
    await sleep(REST_MS);
    return [...load, ...idle, ...memoryRows(berth, 'a minute after that load')];
  });
}

async function gigabyte({ server, call }: RunningBerth): Promise<Row> {
  const pids = [server.process?.pid as number, ...sandboxPids(server.dataDir).flatMap(processTree)];
  let figures = { berth: 0, file: 0 };
  const growth = await growthDuring(pids, async () => {
    figures = await interleave(
      {
        berth: () => call('run_terminal_command', { command: GIGABYTE }),
        file: () => run('/bin/bash', ['-c', `${GIGABYTE} | cat > output`], server.dir),
      },
      { rounds: 3, warmUp: 0 },
    );
  });
  const ratio = figures.berth / figures.file;
  return {
    work: 'a command printing 1 GB',
    figure: `${ms(figures.berth)}, ${times(ratio)}; memory +${megabytes(growth)}`,
    beside: `piped to a file ${ms(figures.file)}`,
    goal: '≤ 2×',
    met: ratio <= 2,
  };
}

async function readBesideFlood({ call }: RunningBerth): Promise<Row> {
  const workspace = 'noisy';
  const { id } = (await call('start_background_process', { workspace, command: 'yes' })).structuredContent;
  const end = performance.now() + FLOOD_MS;
  const samples: number[] = [];
  const { read } = alike('Berth', call);
  await Promise.all([
    (async () => {
      while (performance.now() < end) await call('read_process_output', { workspace, id });
    })(),
    (async () => {
      while (performance.now() < end) samples.push(await timeOf(read));
    })(),
  ]);
  await call('stop_background_process', { workspace, id });
  const slow = percentile(samples, 0.99);
  return {
    work: 'small read while another workspace floods, 99th percentile',
    figure: ms(slow),
    goal: '≤ 50 ms',
    met: slow <= 50,
  };
}

function memoryRows({ server }: RunningBerth, when: string): Row[] {
  const own = memoryOf(server.process?.pid as number).rss;
  const workspace = Math.max(...sandboxPids(server.dataDir).map((pid) => memoryOfTree(pid).rss));
  return [
    { work: `server's memory, ${when}`, figure: megabytes(own), goal: '≤ 120 MB', met: own <= 120 },
    { work: `a workspace's memory, ${when}`, figure: megabytes(workspace), goal: '≤ 60 MB', met: workspace <= 60 },
  ];
}
