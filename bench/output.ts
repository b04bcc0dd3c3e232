import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { alike, SMALL_FILE, SMALL_TEXT } from './peers.ts';
import { type RunningBerth, withBerth } from './support/berth.ts';
import { run } from './support/floors.ts';
import { growthDuring, memoryOf, memoryOfTree, processTree, sandboxPids } from './support/memory.ts';
import { megabytes, ms, type Row, times } from './support/report.ts';
import { interleave, median, percentile, timeOf } from './support/timing.ts';

const GIGABYTE = "yes 'a line of output from a build that prints far too much' | head -c 1000000000";
const FLOOD_MS = 10_000;
/** Around the minute, at which a burst's closing checkpoint runs in a process of its own. */
const REST_SECONDS = { from: 45, to: 75 };

/** Heavy output, what it does to other calls, and memory before and after. */
export function measureOutput(): Promise<Row[]> {
  return withBerth({ config: { workspaces: { default: {}, noisy: {} } } }, async (berth) => {
    writeFileSync(join(berth.files, SMALL_FILE), SMALL_TEXT);
    await berth.call('run_terminal_command', { command: 'true' });
    const idle = await memoryRows(berth, 'idle');
    const load = [await gigabyte(berth), await readBesideFlood(berth)];
    return [...load, ...idle, ...(await memoryRows(berth, 'a minute after that load'))];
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

async function memoryRows({ server }: RunningBerth, when: string): Promise<Row[]> {
  const own: number[] = [];
  const workspace: number[] = [];
  await sleep(REST_SECONDS.from * 1000);
  while (own.length < REST_SECONDS.to - REST_SECONDS.from) {
    own.push(memoryOf(server.process?.pid as number).rss);
    workspace.push(Math.max(...sandboxPids(server.dataDir).map((pid) => memoryOfTree(pid).rss)));
    await sleep(1000);
  }
  const row = (whose: string, samples: number[], goal: number): Row => ({
    work: `${whose} memory, ${when}`,
    figure: `${megabytes(median(samples))}, at most ${megabytes(Math.max(...samples))}`,
    goal: `≤ ${goal} MB`,
    met: median(samples) <= goal,
  });
  return [row("server's", own, 120), row("a workspace's", workspace, 60)];
}
