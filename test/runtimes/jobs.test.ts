import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { serverFolder } from '../../server/features/maintenance/backup/archive.ts';
import { runProgram } from '../../server/lib/run-program.ts';
import { unpackTar } from '../../server/lib/tar.ts';
import type { Bundle } from '../../server/runtimes/bundle.ts';
import { systemMounts } from '../../server/runtimes/local/bubblewrap.ts';
import { bareLauncher, type Launcher, sandboxedLauncher } from '../../server/runtimes/local/launcher.ts';
import { findProgram, needs } from '../support/programs.ts';

const bundle = { dir: '/nowhere' } as Bundle;
const sandboxed = () => sandboxedLauncher(bundle, systemMounts([]), findProgram('bwrap')!);

function run(launcher: Launcher, command: string[], signal?: AbortSignal) {
  const { cleanUp, ...launch } = launcher.job({ folders: {}, writable: false, command });
  return runProgram({ ...launch, signal }).finally(cleanUp);
}

/** Cancels at every tenth of a millisecond of a job's start, since bubblewrap's child is on its own for part of it. */
async function expectCancellingLeavesNothing(launcher: Launcher) {
  const mark = randomUUID();
  for (let step = 0; step < 150; step++) {
    const cancel = new AbortController();
    const job = run(launcher, ['sh', '-c', '(sleep 600; :) | cat', mark], cancel.signal);
    for (const until = performance.now() + step / 10; performance.now() < until; );
    cancel.abort();
    await expect(job).rejects.toMatchObject({ name: 'AbortError' });
  }
  await expect.poll(() => spawnSync('pgrep', ['-f', mark], { encoding: 'utf8' }).stdout).toBe('');
}

needs('bwrap', 'pgrep')('a sandboxed job that is cancelled at any moment leaves no process', () =>
  expectCancellingLeavesNothing(sandboxed()),
);

needs('pgrep')('a bare job that is cancelled at any moment leaves no process', () =>
  expectCancellingLeavesNothing(bareLauncher(bundle)),
);

needs('bwrap', 'ps')("a sandboxed job is not in the server's session, so it cannot type at its terminal", async () => {
  const mark = randomUUID();
  const cancel = new AbortController();
  const job = run(sandboxed(), ['sh', '-c', 'sleep 600; :', mark], cancel.signal).catch(() => {});
  const ps = (...args: string[]) => spawnSync('ps', args, { encoding: 'utf8' }).stdout;
  const session = () => new RegExp(`^ *(\\d+) sh .*${mark}`, 'm').exec(ps('-eww', '-o', 'sid=,args='))?.[1];
  await expect.poll(session).toBeDefined();
  const found = session();
  cancel.abort();
  await job;
  expect(found).not.toBe(ps('-o', 'sid=', '-p', `${process.pid}`).trim());
});

test.each([
  ['before its job is asked for', 0, 10],
  ['while its job is starting, as a container or a pod does', 50, 0],
])('an archive that fails %s ends the job, and says why', async (_when, startMs, failedForMs) => {
  const folder = mkdtempSync(join(tmpdir(), 'berth-unpack-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const target = serverFolder(folder);
  const archive = new PassThrough().on('error', () => {});
  archive.destroy(new Error('the disk went away'));
  if (failedForMs) await delay(failedForMs);
  await expect(
    unpackTar({ ...target, run: (job) => delay(startMs).then(() => target.run(job)) }, archive),
  ).rejects.toThrow('could not be unpacked: the disk went away');
});
