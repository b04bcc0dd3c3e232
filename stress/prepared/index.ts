import assert, { AssertionError } from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { timeOf } from '../../bench/support/timing.ts';
import { workspacesFolder } from '../../server/runtimes/folders/layout.ts';
import { addPerson } from '../../test/support/people.ts';
import { CallFailed, type Client } from '../support/client.ts';
import { type Run, Tally } from '../support/run.ts';
import { type Target, withTarget } from '../support/target.ts';
import { namesIn, purge, QUICK_UPKEEP, TEMPLATE, template, untilOnlyWholeOnes, viewOf } from './copies.ts';

const PARENT = 'parent';
const config = { templates: { [TEMPLATE]: template(2000, 1, 2) } };

/** A member who makes one workspace after another, and writes its name into each. */
class Maker {
  private readonly acknowledged = new Set<string>();
  private readonly written = new Set<string>();
  private made = 0;

  constructor(
    readonly name: string,
    private readonly client: Client,
    private readonly origin: object,
  ) {}

  async act(): Promise<void> {
    const workspace = `${this.name}-${this.made++}`;
    await this.client.call('create_workspace', { name: workspace, ...this.origin });
    this.acknowledged.add(workspace);
    await this.client.sh(`echo ${workspace} >> names`, { workspace });
    this.written.add(workspace);
  }

  /** One whose creation was cut short may be there, but only whole. */
  async verify(target: Target): Promise<void> {
    const { workspaces } = await this.client.call('list_workspaces');
    const own = workspaces.map(({ name }) => name).filter((name) => name.startsWith(`${this.name}-`));
    for (const name of this.acknowledged) assert.ok(own.includes(name), `${name} was acknowledged, and is gone`);
    for (const name of own) {
      const names = await namesIn(this.client, name);
      if (this.written.has(name) || names.length > 0) assert.deepEqual(names, [name], `${name} is not its own`);
      await purge(target, name);
    }
    this.acknowledged.clear();
  }
}

/** The daemons of the pool's copies, which members then ask for at once. */
async function killSpares(target: Target): Promise<void> {
  const { workspaces } = await target.operator('GET', '/api/workspaces');
  const spares = readdirSync(workspacesFolder(target.dataDir)).filter(
    (id) => !workspaces.some((each) => each.id === id),
  );
  for (const pid of spares.flatMap((id) => target.daemonOf(id) ?? [])) process.kill(pid, 'SIGKILL');
}

/** SIGKILL to the server in the middle of builds, copies, forks and hand-overs from the pool. */
export async function prepared(run: Run): Promise<void> {
  await withTarget(run, { config, env: QUICK_UPKEEP }, async (target) => {
    const owner = await target.client();
    await owner.call('create_workspace', { name: PARENT, template: TEMPLATE });
    // Rounds last as long as a few creations take on this machine, so that kills fall on every step of one.
    const forkMs = await timeOf(() => owner.call('create_workspace', { name: 'timed', from_workspace: PARENT }));
    const pause = (): Promise<void> => delay((forkMs * run.random.below(1500)) / 1000);
    const makers = [new Maker('fork', owner, { from_workspace: PARENT })];
    for (const name of ['ada', 'bob']) {
      const { token } = await addPerson(target, name);
      makers.push(new Maker(name, await target.client(undefined, token), { template: TEMPLATE }));
    }
    const [acknowledged, cutShort] = [new Tally(), new Tally()];
    const rounds = run.size(3, 60);

    for (let round = 0; round < rounds && run.faults.length === 0; round++) {
      await untilOnlyWholeOnes(target);
      if (round % 3 === 2) await killSpares(target);
      let isKilled = false;
      const acting = makers.map((maker) =>
        run.check(`Round ${round}, ${maker.name}`, async () => {
          try {
            while (!isKilled) await maker.act().then(() => acknowledged.add(maker.name));
          } catch (error) {
            if (!isKilled || error instanceof AssertionError || error instanceof CallFailed) throw error;
            cutShort.add(maker.name);
          }
        }),
      );
      await pause();
      if (round % 2 === 1) await target.operator('POST', '/api/templates/:name/builds', { name: TEMPLATE });
      await pause();
      if (!(await viewOf(target)).latestBuild?.finishedAt) cutShort.add('builds');
      isKilled = true;
      await target.stop('SIGKILL');
      await Promise.all(acting);
      await target.start();
      for (const maker of makers) await run.check(`Round ${round}, after ${maker.name}`, () => maker.verify(target));
    }
    await untilOnlyWholeOnes(target);
    assert.equal((await viewOf(target)).latestBuild?.state, 'ready');
    run.note(`The server was killed ${rounds} times.\nAcknowledged: ${acknowledged}.\nCut short: ${cutShort}.`);
  });
}
