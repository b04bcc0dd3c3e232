import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { GIT_HOST } from '../test/workspaces/git-server.ts';
import { type RunningBerth, withBerth } from './support/berth.ts';
import { run } from './support/floors.ts';
import { serveProject } from './support/project.ts';
import { ms, type Row, times } from './support/report.ts';
import { median, timeOf } from './support/timing.ts';

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);
const LEAST_FILES = 40_000;
const AT_ONCE = 10;
const GOALS = { poolMs: 100, timesCopy: 1.5, smallCallMs: 250 };
/** Uses a dependency as its program, so that the figure is not Node's own start. */
const COMMAND = 'node_modules/@esbuild/*/bin/esbuild --version';
/** Lets the disk and the processes of the last round come to rest. */
const REST_MS = 3000;

const seconds = (value: number): string => `${(value / 1000).toFixed(1)} s`;

class Bench {
  private created = 0;

  constructor(private readonly berth: RunningBerth) {}

  /** From `create_workspace` to the result of a command. */
  async start(from: object, command: string): Promise<{ name: string; elapsed: number; output: string }> {
    const { call } = this.berth;
    const name = `bench-${this.created++}`;
    let output = '';
    const elapsed = await timeOf(async () => {
      const created: { taskId?: string; name?: string } = (await call('create_workspace', { name, ...from }))
        .structuredContent;
      const id = created.taskId;
      while (id && (await call('task_result', { id })).structuredContent.status === 'running');
      const { exitCode, stdout } = (await call('run_terminal_command', { workspace: name, command })).structuredContent;
      if (exitCode !== 0) throw new Error(`${command} failed in ${name}.`);
      output = stdout;
    });
    return { name, elapsed, output };
  }

  /** Nothing is deleted before the end. For minutes after a deletion, ext4 can take twice as long to create files. */
  async stop(workspace: string): Promise<void> {
    await this.berth.server.api('POST', '/api/workspaces/:workspace/stop', { workspace });
  }

  async timeStart(from: object, command: string, before: () => Promise<unknown>): Promise<number> {
    await before();
    const { name, elapsed } = await this.start(from, command);
    await this.stop(name);
    return elapsed;
  }

  /** Waits for the template's build, and for its pool to be full. */
  async whenReady(): Promise<{ buildMs: number }> {
    for (; ; await delay(250)) {
      const [template] = (await this.berth.server.api('GET', '/api/managed-templates')).templates;
      const { failure, startedAt, finishedAt } = template?.latestBuild ?? {};
      if (failure) throw new Error(`The build failed: ${failure}`);
      if (startedAt && finishedAt && template?.pool.ready === template?.pool.wanted)
        return { buildMs: Date.parse(finishedAt) - Date.parse(startedAt) };
    }
  }

  /** The slowest of the small reads that another workspace makes while `work` runs. */
  async slowestCallDuring(work: Promise<unknown>): Promise<number> {
    let [slowest, isOver] = [0, false];
    const ended = work.finally(() => {
      isOver = true;
    });
    ended.catch(() => {});
    for (; !isOver; await delay(20))
      slowest = Math.max(slowest, await timeOf(() => this.berth.call('read_text_file', { path: 'small.txt' })));
    await ended;
    return slowest;
  }
}

/** Also reads the tree that is copied next, so that no contender finds less of it in memory than another. */
async function rest(source?: string): Promise<void> {
  await run('sync', []);
  await delay(REST_MS);
  if (source) await run('sh', ['-c', 'tar -c -C "$0" . | wc -c', source]);
}

async function timeCopy(tree: string, to: string): Promise<number> {
  await rest(tree);
  return timeOf(() => run('cp', ['-a', tree, to]));
}

function copyRow(work: string, samples: number[], copyMs: number): Row {
  const ratio = median(samples) / copyMs;
  return {
    work,
    figure: `${seconds(median(samples))}, ${times(ratio)}`,
    beside: `\`cp -a\` of the tree: ${seconds(copyMs)}`,
    goal: times(GOALS.timesCopy),
    met: ratio <= GOALS.timesCopy,
  };
}

/** The project is Berth itself, with the dependencies of this checkout. */
export async function measurePrepared(): Promise<Row[]> {
  const project = await serveProject();
  const env = { BERTH_NETWORK_PRIVATE_HOSTS: GIT_HOST, BERTH_QUOTA_WORKSPACES: '50' };
  return withBerth({ env }, async (berth) => {
    const { server, call } = berth;
    const bench = new Bench(berth);
    const template = 'project';
    const setup = `${project.install} && echo $RANDOM$RANDOM > ~/set-up`;
    const save = (pool: number): Promise<unknown> =>
      server.api('PUT', '/api/templates/:name', { name: template, git_url: project.url, setup, prebuild: true, pool });

    await call('write_text_file', { path: 'small.txt', content: 'A small file.\n' });
    await save(0);
    const began = performance.now();
    const crowd = Promise.all(
      Array.from({ length: AT_ONCE }, () => bench.start({ template }, `${COMMAND} && cat ~/set-up`)),
    );
    const slowest = await bench.slowestCallDuring(crowd);
    const crowdMs = performance.now() - began;
    const setUps = new Set((await crowd).map(({ output }) => output)).size;
    const [parent = '', ...others] = (await crowd).map(({ name }) => name);
    for (const name of others) await bench.stop(name);
    const { buildMs } = await bench.whenReady();

    const stored = join(server.dataDir, 'workspaces');
    const { workspaces } = await server.api('GET', '/api/workspaces');
    const treeOf = (id = ''): string => join(stored, id, 'files');
    const tree = treeOf(workspaces.find(({ name }) => name === parent)?.id);
    const built = treeOf(readdirSync(stored).find((folder) => workspaces.every(({ id }) => id !== folder)));
    const files = (await run('find', [tree, '-type', 'f', '-printf', '.'])).length;
    if (files < LEAST_FILES) throw new Error(`The project has only ${files} files.`);

    const samples: Record<'copy' | 'prepared' | 'fork' | 'empty' | 'pool', number[]> = {
      copy: [],
      prepared: [],
      fork: [],
      empty: [],
      pool: [],
    };
    for (let round = 0; round < ROUNDS; round++) {
      samples.copy.push(await timeCopy(tree, join(server.dir, `copy-${round}`)));
      samples.prepared.push(await bench.timeStart({ template }, COMMAND, () => rest(built)));
      samples.fork.push(await bench.timeStart({ from_workspace: parent }, COMMAND, () => rest(tree)));
    }
    await save(1);
    for (let round = 0; round < ROUNDS; round++) {
      samples.empty.push(await bench.timeStart({}, 'true', () => bench.whenReady().then(() => rest())));
      samples.pool.push(await bench.timeStart({ template }, COMMAND, rest));
    }

    const [copyMs, emptyMs, poolMs] = [median(samples.copy), median(samples.empty), median(samples.pool)];
    return [
      {
        work: `A project of ${files.toLocaleString('en')} files from a pool, to the result of a command that uses a dependency`,
        figure: ms(poolMs),
        beside: `an empty workspace: ${ms(emptyMs)}`,
        goal: `no slower than that; aim for ${ms(GOALS.poolMs)}`,
        met: poolMs <= emptyMs,
      },
      copyRow('The same, prepared, with the pool empty', samples.prepared, copyMs),
      copyRow('The same, as a whole fork', samples.fork, copyMs),
      {
        work: `${AT_ONCE} at once, from a template that is not built yet`,
        figure: `all ready in ${seconds(crowdMs)}; set-ups: ${setUps}; slowest small call elsewhere: ${ms(slowest)}`,
        beside: `the build: ${seconds(buildMs)}`,
        goal: `1 set-up; ${ms(GOALS.smallCallMs)}`,
        met: setUps === 1 && slowest <= GOALS.smallCallMs,
      },
    ];
  }).finally(project.close);
}
