import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { bundlesFolder } from '../../server/runtimes/bundle.ts';
import { type Client, type Fields, isTask, type Reply } from '../support/client.ts';
import { compile } from '../support/compile.ts';
import { type Run, Tally } from '../support/run.ts';
import { type Target, withTarget } from '../support/target.ts';
import { BEHAVIOUR_FILE, ON_CALL, ON_CONNECTION } from './behaviours.ts';

const WORKSPACE = 'hostile';
const CALLS: [string, Fields][] = [
  ['list_files', {}],
  ['read_text_file', { path: 'file' }],
  ['run_terminal_command', { command: 'true' }],
];
/** Made only once: a workspace's checkpoints take turns, so each would wait out the time-outs of all before it. */
const CHECKPOINT: [string, Fields] = ['create_checkpoint', {}];
/** With these, calls end by timing out. The short form stops the workspace under them, as an operator would. */
const STALLING = /^never/;

/** A workspace whose daemon sends garbage, endless replies or nothing. Only that workspace may suffer. */
export async function hostileDaemon(run: Run): Promise<void> {
  const options = {
    env: { BERTH_CALL_WAIT_MS: '2000' },
    config: { workspaces: { [WORKSPACE]: {} } },
    expectedErrors: /A workspace could not be started/,
  };
  await withTarget(run, options, async (target) => {
    await replaceDaemon(target);
    const files = join(target.dataDir, 'workspaces', WORKSPACE, 'files');
    mkdirSync(files, { recursive: true });
    writeFileSync(join(files, 'file'), 'kept');
    const [victim, bystander] = [await target.client(WORKSPACE), await target.client()];
    await bystander.call('write_text_file', { path: 'file', content: 'calm' });
    const stop = (): Promise<unknown> =>
      target.operator('POST', '/api/workspaces/:workspace/stop', { workspace: WORKSPACE });

    async function suffer(behaviour: string): Promise<Tally> {
      await stop();
      writeFileSync(join(files, BEHAVIOUR_FILE), behaviour);
      const calls = [CHECKPOINT, ...Array.from({ length: run.size(48, 200) - 1 }, () => run.random.pick(CALLS))];
      const replies = await Promise.all(calls.map(([name, args]) => victim.send(name, args)));
      const stopping = run.options.short && STALLING.test(behaviour) ? stop : undefined;
      const codes = new Tally();
      for (const reply of replies) codes.add(await codeOf(victim, reply, stopping));
      await stop();
      rmSync(join(files, BEHAVIOUR_FILE));
      assert.equal((await victim.call('read_text_file', { path: 'file' })).text, 'kept');
      return codes;
    }

    for (const behaviour of Object.keys({ ...ON_CONNECTION, ...ON_CALL })) {
      if (!run.includes(behaviour) || !target.isRunning) continue;
      await run.check(behaviour, async () => {
        const suffering = suffer(behaviour);
        const [codes, slowest] = await Promise.all([suffering, workDuring(bystander, suffering)]);
        run.note(`${behaviour}: ${codes}. Another workspace's slowest read took ${slowest.toFixed(0)} ms.`);
      });
    }
  });
}

/** Gives the server a bundle of its own, in which the hostile program stands before the real one. */
async function replaceDaemon(target: Target): Promise<void> {
  const bundles = bundlesFolder(target.dataDir);
  await target.stop();
  rmSync(bundles, { recursive: true });
  await target.start();
  const bundle = join(bundles, readdirSync(bundles)[0] as string);
  renameSync(join(bundle, 'daemon.js'), join(bundle, 'real-daemon.js'));
  await compile(new URL('daemon.entry.ts', import.meta.url), join(bundle, 'daemon.js'));
}

async function codeOf(client: Client, first: Reply, stop?: () => Promise<unknown>): Promise<string> {
  let reply = first;
  while (stop && isTask(reply) && reply.data.status === 'running') {
    await stop();
    reply = await client.send('task_result', { id: first.data.taskId, wait_ms: 100 });
  }
  const { code, data } = isTask(reply) ? await client.follow(reply) : reply;
  assert.match(code, /^E_(WORKSPACE_UNAVAILABLE|TIMEOUT|BUSY)$/, `${code}: ${data.message}`);
  return code;
}

/** Gives the longest that a read took. */
async function workDuring(client: Client, trouble: Promise<unknown>): Promise<number> {
  let isOver = false;
  let slowest = 0;
  void Promise.allSettled([trouble]).then(() => {
    isOver = true;
  });
  while (!isOver) {
    const startedAt = performance.now();
    assert.equal((await client.call('read_text_file', { path: 'file' })).text, 'calm');
    slowest = Math.max(slowest, performance.now() - startedAt);
    await delay(50);
  }
  assert.equal(await client.sh('cat file'), 'calm');
  return slowest;
}
