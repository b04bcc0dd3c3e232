import assert from 'node:assert/strict';
import { rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn, purge, QUICK_UPKEEP, TEMPLATE, template, untilOnlyWholeOnes, viewOf } from '../prepared/copies.ts';
import { until } from '../support/processes.ts';
import { type Run, Tally } from '../support/run.ts';
import { type Target, withTarget } from '../support/target.ts';
import { assertNoSpace, DISK_ERRORS } from './expectations.ts';

const BUILD_KB = 4000;
const PARENT = 'parent';
const config = { templates: { [TEMPLATE]: template(100, BUILD_KB / 100, 1) } };

/** Returns the function that makes room again. */
function leaveFree(target: Target, kilobytes: number): () => void {
  const filler = join(target.dir, 'filler');
  const { bavail, bsize } = statfsSync(target.dir);
  writeFileSync(filler, Buffer.alloc(Math.max(0, bavail * bsize - kilobytes * 1024)));
  return () => rmSync(filler);
}

/** The data folder's disk has room for only a part of a build or a copy. */
export async function fullWhilePreparing(run: Run): Promise<void> {
  await withTarget(run, { config, env: QUICK_UPKEEP, expectedErrors: DISK_ERRORS }, async (target) => {
    const client = await target.client();
    await client.call('create_workspace', { name: PARENT, template: TEMPLATE });
    const outcomes = new Tally();
    const origins = {
      'hand-over': { template: TEMPLATE },
      copy: { template: TEMPLATE },
      fork: { from_workspace: PARENT },
    };

    for (let round = 0; round < run.size(2, 10) && run.faults.length === 0; round++) {
      await untilOnlyWholeOnes(target);
      const { goodBuild } = await viewOf(target);
      const makeRoom = leaveFree(target, round % 2 === 1 ? run.random.below(40) : run.random.below(BUILD_KB / 2));
      const made: string[] = [];
      for (const [name, origin] of Object.entries(origins)) {
        const reply = await client.attempt('create_workspace', { name, ...origin });
        outcomes.add(`${name} ${reply.code}`);
        if (reply.code === 'ok') made.push(name);
        else await run.check(`Round ${round}, ${name}`, () => assertNoSpace(reply));
      }
      const request = target.operator('POST', '/api/templates/:name/builds', { name: TEMPLATE });
      const refusal = await request.then(
        () => undefined,
        (error: Error) => error,
      );
      if (refusal) assert.match(refusal.message, /disk is full/);
      else await until('the build had ended', async () => Boolean((await viewOf(target)).latestBuild?.finishedAt));
      const after = await viewOf(target);
      outcomes.add(`build ${refusal ? 'refused' : after.latestBuild?.state}`);
      if (after.latestBuild?.state === 'failed') assert.deepEqual(after.goodBuild, goodBuild);
      makeRoom();

      await untilOnlyWholeOnes(target);
      const { workspaces } = await client.call('list_workspaces');
      assert.deepEqual(
        workspaces.map(({ name }) => name),
        ['default', PARENT, ...made],
      );
      await client.call('create_workspace', { name: 'afterwards', template: TEMPLATE });
      for (const name of [...made, 'afterwards']) {
        assert.deepEqual(await namesIn(client, name), []);
        await client.sh(`echo ${name} >> names`, { workspace: name });
        await purge(target, name);
      }
    }
    assert.ok(outcomes.of('fork E_NO_SPACE') > 0, 'The disk was never too full for a copy');
    run.note(`With too little room for a template's files: ${outcomes}.`);
  });
}
