import { strictEqual } from 'node:assert';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { ReplyOf } from '../client/api.ts';
import { DAEMON_EXECUTABLE } from '../sandbox-image/protocol/layout.ts';
import type { BerthEndpoint } from '../server/app/declarations.ts';
import { withBerth } from './support/berth.ts';
import { run } from './support/floors.ts';
import { memoryOf, processTree, sandboxPids } from './support/memory.ts';
import { megabytes, ms, type Row, times } from './support/report.ts';
import { type Spawn, withSpawner } from './support/spawner.ts';
import { interleave, median, timeOf } from './support/timing.ts';
import { makeTree } from './support/tree.ts';

const GOAL = 3;
const GOAL_FILES = 20_000;
/** Longer than the scanner and the store's thread linger. */
const REST_MS = 15_000;
/** As a model takes to think. The background checkpoint is over by then. */
const PAUSE_MS = 4000;
const PAUSES = 5;
const QUICK_CALLS = 200;

export function measureHistory(): Promise<Row[]> {
  return withSpawner(async (spawn) => [
    ...(await onTreeOf(GOAL_FILES, 20, spawn)),
    ...(await onTreeOf(200_000, 5, spawn)),
  ]);
}

function onTreeOf(size: number, rounds: number, spawn: Spawn): Promise<Row[]> {
  return withBerth({}, async ({ server, call, files }) => {
    makeTree(files, size);
    // Beside the tree, so that git and Berth look at the same files.
    const git = (...args: string[]): Promise<unknown> =>
      spawn('git', ['--git-dir', join(server.dir, 'git'), '--work-tree', files, ...args]);
    await git('init', '-q');
    await git('-c', 'core.bigFileThreshold=1', 'add', '-A');
    await git('-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', '-c', 'gc.auto=0', 'commit', '-qm', 'All');
    await run('sync', []);

    const listing = (): Promise<ReplyOf<BerthEndpoint, 'GET', '/api/workspaces/:workspace/checkpoints'>> =>
      server.api('GET', '/api/workspaces/:workspace/checkpoints', { workspace: 'default' });
    const edited = join(files, 'package0/module0/file1.ts');
    const original = readFileSync(edited, 'utf8');
    let edits = 0;
    async function editAndSave(): Promise<void> {
      writeFileSync(edited, `${original}// edit ${++edits}\n`);
      await call('create_checkpoint');
    }

    const first = await timeOf(async () => {
      // A call that outlasts its wait gives a task in place of its own result.
      let result: { id?: unknown; status?: unknown } = (await call('create_checkpoint')).structuredContent;
      while (result.status === 'running')
        result = (await call('task_result', { id: String(result.id) })).structuredContent;
    });
    const { storedBytes, checkpoints } = await listing();
    const { checkpoint, restore, status } = await interleave(
      {
        checkpoint: editAndSave,
        status: () => git('status', '--porcelain'),
        async restore(): Promise<void> {
          strictEqual(
            (await call('restore_checkpoint', { id: checkpoints[0]?.id ?? '' })).structuredContent.written,
            1,
          );
        },
      },
      { rounds, warmUp: 2 },
    );
    const growth = ((await listing()).storedBytes - storedBytes) / edits;
    await setTimeout(REST_MS);
    const daemon = sandboxPids(server.dataDir)
      .flatMap(processTree)
      .filter((pid) => readFileSync(`/proc/${pid}/comm`, 'utf8').trim() === DAEMON_EXECUTABLE)
      .reduce((sum, pid) => sum + memoryOf(pid).rss, 0);
    const serverMemory = memoryOf(server.process?.pid as number).rss;
    const cold = await timeOf(editAndSave);

    const change = (): Promise<unknown> => call('write_text_file', { path: 'agent.txt', content: `${++edits}` });
    const afterPauses: number[] = [];
    const quick: number[] = [];
    await change();
    while (afterPauses.length < PAUSES) {
      await setTimeout(PAUSE_MS);
      writeFileSync(edited, `${original}// edit ${++edits}\n`);
      afterPauses.push(await timeOf(change));
    }
    while (quick.length < QUICK_CALLS) quick.push(await timeOf(change));

    const tree = `${size.toLocaleString('en')} files`;
    const goal = (goal: string, met: boolean): Partial<Row> => (size === GOAL_FILES ? { goal, met } : {});
    const against = (work: string, elapsed: number): Row => ({
      work: `${work}, ${tree}`,
      figure: `${ms(elapsed)}, ${times(elapsed / status)}`,
      beside: `\`git status\` ${ms(status)}`,
      ...goal(`≤ ${GOAL}×, < 1 s`, elapsed <= GOAL * status && elapsed < 1000),
    });
    return [
      { work: `first checkpoint, ${tree}`, figure: `${ms(first)}, ${megabytes(storedBytes / 2 ** 20)} stored` },
      against('checkpoint after a one-file change', checkpoint),
      against('its restore', restore),
      { work: `that checkpoint after a rest, ${tree}`, figure: ms(cold), ...goal('< 1 s', cold < 1000) },
      {
        work: `a write after a pause and a person's edit, ${tree}`,
        figure: ms(median(afterPauses)),
        beside: `in quick succession ${ms(median(quick))}`,
      },
      { work: `storage for that checkpoint, ${tree}`, figure: `${(growth / 1024).toFixed(1)} KB` },
      {
        work: `daemon at rest after checkpoints, ${tree}`,
        figure: megabytes(daemon),
        beside: `server ${megabytes(serverMemory)}`,
        ...goal('≤ 60 MB', daemon <= 60),
      },
    ];
  });
}
