import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from '../../test/support/paths.ts';
import { REACHES_HOST, withBrokeredHost } from '../support/brokered-host.ts';
import type { Run } from '../support/run.ts';
import { BROKERED_WORKSPACE, brokerProbes } from './broker.ts';
import { fileProbes } from './files.ts';
import { jobProbes } from './jobs.ts';
import type { Probe, Probes, Scene } from './probe.ts';
import { processProbes } from './processes.ts';
import { remoteProbes } from './remote.ts';
import { NEEDS_APPROVAL, PAUSED_WORKSPACE, requestProbes } from './requests.ts';
import { type StatedLimit, statedLimits } from './table.ts';
import { templateProbes } from './templates.ts';
import { HISTORY_WORKSPACE, workspaceProbes } from './workspaces.ts';

const PROBES: Probes = {
  ...requestProbes,
  ...fileProbes,
  ...processProbes,
  ...workspaceProbes,
  ...jobProbes,
  ...remoteProbes,
  ...brokerProbes,
  ...templateProbes,
};
const FAR_PAST = 4;
const TIME_CAP_MS = 120_000;

const options = {
  env: { BERTH_RATE_LIMIT: undefined, BERTH_CALL_WAIT_MS: '1500' },
  config: {
    workspaces: { [PAUSED_WORKSPACE]: {}, [HISTORY_WORKSPACE]: {}, [BROKERED_WORKSPACE]: REACHES_HOST },
    policy: { rules: [{ tier: 'ask', command: NEEDS_APPROVAL }] },
    delegate: { command: 'true' },
  },
};

/** Each limit in docs/reference/limits.md, at it and past it, under the caps on memory and time. */
export async function limits(run: Run): Promise<void> {
  const stated = statedLimits();
  const driven = stated.filter(({ checked }) => checked === 'short' || checked === 'full');
  await run.check('docs/reference/limits.md', () => {
    assert.deepEqual(driven.map(({ what }) => what).sort(), Object.keys(PROBES).sort());
    for (const { checked } of stated.filter((limit) => limit.checked.includes('/')))
      assert.ok(existsSync(join(PROJECT, checked)), `there is no ${checked}`);
  });
  const chosen = driven.filter(
    ({ what, checked }) => run.includes(what) && (checked === 'short' || !run.options.short),
  );

  await withBrokeredHost(run, options, async (target, host) => {
    target.write({ file: 'shared' });
    await target.operator('POST', '/api/workspaces/:workspace/pause', { workspace: PAUSED_WORKSPACE });
    for (const limit of chosen) {
      const startedAt = performance.now();
      await run.check(limit.what, () =>
        inScene({ target, host }, (scene) => drive(scene, PROBES[limit.what] as Probe, limit)),
      );
      const tookMs = performance.now() - startedAt;
      if (tookMs > TIME_CAP_MS) run.fault(`${limit.what} passed the cap of ${TIME_CAP_MS / 1000} s`);
      run.note(`${limit.what}: ${tookMs.toFixed(0)} ms`);
    }
    run.note(`${chosen.length} of ${stated.length} stated limits were driven.`);
  });
}

async function inScene(
  { target, host }: Pick<Scene, 'target' | 'host'>,
  use: (scene: Scene) => Promise<void>,
): Promise<void> {
  const token = await target.newToken('probe');
  const tidying: (() => unknown)[] = [];
  const client = await target.client(undefined, token);
  try {
    await use({ target, host, client, token, afterwards: (tidy) => void tidying.push(tidy) });
  } finally {
    for (const tidy of tidying) await tidy();
  }
}

async function drive(scene: Scene, probe: Probe, { amount, outcome }: StatedLimit): Promise<void> {
  if ('sized' in probe) {
    const found = [];
    for (const size of [amount, amount + 1, amount * FAR_PAST]) found.push(await probe.sized(scene, size));
    assert.equal(`${found}`, `ok,${outcome},${outcome}`, `at it, just past it and far past it: ${found}`);
    return;
  }
  const places = Array.from({ length: amount - (probe.taken ?? 0) }, (_, index) => index + 1).values();
  const take = async (): Promise<void> => {
    for (const place of places) assert.equal(await probe.counted(scene, place), 'ok');
  };
  await Promise.all(Array.from({ length: probe.atOnce ?? 1 }, take));
  assert.equal(await probe.counted(scene, amount + 1), outcome);
}
