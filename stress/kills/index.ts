import { AssertionError } from 'node:assert';
import { setTimeout as delay } from 'node:timers/promises';
import { addPerson } from '../../test/support/people.ts';
import { REACHES_HOST, withBrokeredHost } from '../support/brokered-host.ts';
import { CallFailed } from '../support/client.ts';
import { type Run, Tally } from '../support/run.ts';
import { type Actor, NEEDS_APPROVAL, RESTORED_WORKSPACE } from './actor.ts';
import { brokeredRequests } from './broker-actor.ts';
import { patches, restores, writes } from './file-actors.ts';
import { triggers } from './job-actor.ts';
import { appends, approvals, commands, refreshes } from './once-actors.ts';
import { sshCopies } from './ssh-actor.ts';
import { VICTIMS } from './victims.ts';

const ACTORS = {
  sshCopies,
  brokeredRequests,
  writes,
  patches,
  restores,
  appends,
  commands,
  approvals,
  refreshes,
  triggers,
};
const WORKSPACES = ['default', RESTORED_WORKSPACE];
const LONGEST_ROUND_MS = 800;

const config = {
  workspaces: { default: REACHES_HOST, [RESTORED_WORKSPACE]: {} },
  policy: { rules: [{ tier: 'ask', command: NEEDS_APPROVAL }] },
};

/** A kill may cut a connection, or be reported as a lost workspace. It excuses nothing else. */
function isCausedByKill(error: unknown): boolean {
  if (error instanceof CallFailed) return error.reply.code === 'E_WORKSPACE_UNAVAILABLE';
  return !(error instanceof AssertionError);
}

/** SIGKILL to the server, the daemons or the links, in the middle of work. */
export async function kills(run: Run): Promise<void> {
  await withBrokeredHost(run, { config }, async (target, host) => {
    const [client, person] = [await target.client(), await addPerson(target, 'owner')];
    const actors = new Map<string, Actor>();
    for (const [name, make] of Object.entries(ACTORS))
      actors.set(name, await make({ target, host, client, person, random: run.random.fork(name) }));
    const [killed, acknowledged, cutShort] = [new Tally(), new Tally(), new Tally()];
    const victims = VICTIMS.filter(([name]) => run.includes(name));

    for (let round = 0; round < run.size(6, 200) && run.faults.length === 0; round++) {
      const [victim, prepare] = victims[round % victims.length] as (typeof victims)[number];
      const subject = (name: string): string => `Round ${round}, killing the ${victim}, ${name}`;
      const kill = await prepare(target, WORKSPACES);
      let isKilled = false;
      const acting = [...actors].map(([name, actor]) =>
        run.check(subject(name), async () => {
          try {
            while (!isKilled) await actor.act().then(() => acknowledged.add(name));
          } catch (error) {
            if (!isKilled || !isCausedByKill(error)) throw error;
            cutShort.add(name);
          }
        }),
      );
      await delay(run.random.below(LONGEST_ROUND_MS));
      isKilled = true;
      await run.check(subject('coming back'), kill);
      killed.add(victim);
      await Promise.all(acting);
      await Promise.all([...actors].map(([name, actor]) => run.check(subject(`after ${name}`), actor.verify)));
    }
    run.note(`Killed: ${killed}.\nAcknowledged: ${acknowledged}.\nCut short: ${cutShort}.`);
  });
}
