import { setTimeout as delay } from 'node:timers/promises';
import { withBerth } from './support/berth.ts';
import type { CallTool } from './support/client.ts';
import { type Memory, memoryOf, memoryOfTree, sandboxPids } from './support/memory.ts';
import { megabytes, ms, type Row } from './support/report.ts';
import { median, percentile, timeOf } from './support/timing.ts';

const AWAKE = 50;
const START_GOAL_MS = 200;
const MEMORY_GOAL_MB = 60;
/** Long enough for the process that takes checkpoints to have left. */
const SETTLING_MS = 25_000;

/** A read needs only the daemon. The first command also waits for a checkpoint and a login shell. */
const FIRST_CALLS: Record<string, (call: CallTool, workspace: string) => Promise<unknown>> = {
  'a listing': (call, workspace) => call('list_files', { workspace }),
  'a command': (call, workspace) => call('run_terminal_command', { workspace, command: 'true' }),
};

function startRow(work: string, samples: number[]): Row {
  const figure = `${ms(median(samples))} (90th percentile ${ms(percentile(samples, 0.9))})`;
  return { work, figure, goal: ms(START_GOAL_MS), met: median(samples) <= START_GOAL_MS };
}

function typical(sandboxes: number[]): Memory {
  const readings = sandboxes.map(memoryOfTree);
  return { rss: median(readings.map(({ rss }) => rss)), pss: median(readings.map(({ pss }) => pss)) };
}

const inWords = ({ rss, pss }: Memory): string => `${megabytes(rss)} resident, ${megabytes(pss)} proportional`;

export function measureWorkspaces(): Promise<Row[]> {
  return withBerth({ env: { BERTH_QUOTA_WORKSPACES: `${AWAKE}` } }, async ({ server, call }) => {
    await server.api('POST', '/api/workspaces/:workspace/stop', { workspace: 'default' });
    const rows: Row[] = [];
    const names: string[] = [];
    for (const [what, first] of Object.entries(FIRST_CALLS)) {
      const creates: number[] = [];
      const wakes: number[] = [];
      while (creates.length < AWAKE / Object.keys(FIRST_CALLS).length) {
        const name = `bench-${names.length}`;
        names.push(name);
        creates.push(await timeOf(() => call('create_workspace', { name }).then(() => first(call, name))));
        await server.api('POST', '/api/workspaces/:workspace/stop', { workspace: name });
        wakes.push(await timeOf(() => first(call, name)));
      }
      rows.push(startRow(`Create a workspace, to the result of ${what}`, creates));
      rows.push(startRow(`Wake a stopped workspace, to the result of ${what}`, wakes));
    }

    await Promise.all(names.map((workspace) => call('run_terminal_command', { workspace, command: 'true' })));
    const sandboxes = sandboxPids(server.dataDir);
    if (sandboxes.length !== AWAKE) throw new Error(`${sandboxes.length} workspaces are awake, not ${AWAKE}.`);
    const working = typical(sandboxes);
    await delay(SETTLING_MS);
    const resting = typical(sandboxes);
    const serverRss = memoryOf(server.process?.pid ?? 0).rss;
    rows.push({
      work: `Memory per workspace, with ${AWAKE} awake, ${SETTLING_MS / 1000} s after a command in each`,
      figure: inWords(resting),
      beside: `just after the command: ${inWords(working)}; the server: ${megabytes(serverRss)}`,
      goal: megabytes(MEMORY_GOAL_MB),
      met: resting.rss <= MEMORY_GOAL_MB,
    });
    return rows;
  });
}
