import { setTimeout as delay } from 'node:timers/promises';
import { type RunningBerth, withBerth } from './support/berth.ts';
import { run } from './support/floors.ts';
import { memoryOf } from './support/memory.ts';
import { megabytes, ms, type Row, times } from './support/report.ts';
import { interleave, timeOf, type Work } from './support/timing.ts';

/** What a small team has after a few weeks. An event is a call, with its audit entry and its line of activity. */
const USUAL = { workspaces: 20, checkpoints: 100, events: 10_000, jobRuns: 100 };
const FACTOR = 10;
const JOBS = 10;
const WRITERS = 4;
/** Long enough for the server to collect its garbage at rest. */
const REST_MS = 40_000;
const RUNS = '/api/workspaces/:workspace/jobs/:name/runs';
const workspace = 'default';

async function repeat(count: number, work: (index: number) => Promise<unknown>, atOnce = 1): Promise<void> {
  let next = 0;
  async function worker(): Promise<void> {
    while (next < count) await work(next++);
  }
  await Promise.all(Array.from({ length: atOnce }, worker));
}

async function fill({ server, call }: RunningBerth, factor: number): Promise<void> {
  const { api } = server;
  await repeat(USUAL.workspaces * factor, async (index) => {
    const name = `team-${index}`;
    await call('create_workspace', { name });
    await call('write_text_file', { workspace: name, path: 'file', content: name });
    await api('POST', '/api/workspaces/:workspace/stop', { workspace: name });
  });
  await repeat(USUAL.checkpoints * factor, async (index) => {
    await call('write_text_file', { path: 'file', content: `${index}` });
    await call('create_checkpoint', { label: `step-${index}` });
  });
  await repeat(JOBS, async (index) => {
    const name = `job-${index}`;
    await call('save_job', { name, command: 'echo done' });
    await repeat((USUAL.jobRuns * factor) / JOBS, () => api('POST', RUNS, { workspace, name }));
    while ((await api('GET', RUNS, { workspace, name })).runs.some(({ endedAt }) => !endedAt)) await delay(250);
  });
  await repeat(USUAL.events * factor, () => call('read_text_file', { path: 'file' }), WRITERS);
}

function workOn({ server: { api }, call }: RunningBerth): Record<string, Work> {
  return {
    'a small read': () => call('read_text_file', { path: 'file' }),
    '`list_workspaces`': () => call('list_workspaces'),
    '`workspace_info`': () => call('workspace_info'),
    'a change and its checkpoint': async () => {
      await call('write_text_file', { path: 'file', content: `${Math.random()}` });
      await call('create_checkpoint');
    },
    '`list_checkpoints`': () => call('list_checkpoints'),
    '`list_jobs`': () => call('list_jobs'),
    "the console's activity": () => api('GET', '/api/workspaces/:workspace/activity', { workspace }),
    "the audit log's first page": () => api('GET', '/api/audit'),
  };
}

async function sizesOf({ server }: RunningBerth): Promise<{ memory: number; disk: number; start: number }> {
  const memory = memoryOf(server.process?.pid as number).rss;
  const disk = Number.parseInt(await run('du', ['-sk', server.dataDir]), 10) / 1024;
  await server.stop();
  return { memory, disk, start: await timeOf(() => server.start()) };
}

function compared(work: string, usual: number, grown: number, format: (value: number) => string): Row {
  return {
    work: `At ${FACTOR} times the usual: ${work}`,
    figure: `${format(grown)}, ${times(grown / usual)}`,
    beside: `usual: ${format(usual)}`,
  };
}

/** Two servers side by side, one with ten times as much of everything. */
export function measureGrowth(): Promise<Row[]> {
  const env = { BERTH_QUOTA_WORKSPACES: '1000' };
  return withBerth({ env }, (usual) =>
    withBerth({ env }, async (grown) => {
      await Promise.all([fill(usual, 1), fill(grown, FACTOR)]);
      const rows: Row[] = [];
      for (const [name, work] of Object.entries(workOn(usual))) {
        const timed = await interleave({ few: work, many: workOn(grown)[name] as Work }, { rounds: 5, runs: 4 });
        rows.push(compared(name, timed.few, timed.many, ms));
      }
      await delay(REST_MS);
      const [few, many] = [await sizesOf(usual), await sizesOf(grown)];
      return [
        ...rows,
        compared("the server's memory at rest", few.memory, many.memory, megabytes),
        compared('the data folder', few.disk, many.disk, megabytes),
        compared('a start', few.start, many.start, ms),
      ];
    }),
  );
}
