import { createHash } from 'node:crypto';
import { loadavg } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { addPerson } from '../../test/support/people.ts';
import type { Run } from '../support/run.ts';
import { withTarget } from '../support/target.ts';
import { Bystander } from './bystander.ts';
import { largestCalls, largestRequests } from './inputs.ts';
import { HEAVY, type Load, type Scene } from './load.ts';
import { GUARDED, heaviestWork } from './work.ts';

const SLOWEST_MS = 250;
const SHORT_FORM_DIVISOR = 50;
const LIGHT = 'light';

const config = {
  delegate: { command: 'true' },
  projects: { project: {} },
  workspaces: {
    [LIGHT]: {},
    [HEAVY]: {
      // So that every command and path is parsed and matched too.
      policy: {
        // A command rule would otherwise make it wait for approval.
        tools: { run_code: 'open' },
        rules: [
          { tier: 'deny', command: 'git push' },
          { tier: 'ask', path: GUARDED, changes_only: true, tool: 'write_text_file' },
        ],
      },
    },
  },
};

/**
 * One member does the heaviest things that tools and routes allow, while another makes small calls in another
 * workspace. The short form judges only that every call is answered.
 */
export async function fairness(run: Run): Promise<void> {
  const { short } = run.options;
  await withTarget(run, { config }, async (target) => {
    for (let index = 0; index < run.size(3, 20); index++) {
      const value = `abcd${createHash('sha512').update(`${index}`).digest('base64')}`;
      await target.operator('PUT', '/api/secrets/:name', { name: `SECRET_${index}`, value, workspaces: [HEAVY] });
    }
    const [person, other] = [await addPerson(target, HEAVY), await addPerson(target, LIGHT)];
    const client = await target.client(HEAVY, person.token);
    const everywhere = await target.client(undefined, person.token);
    await client.sh('echo text > file.txt');
    const scene: Scene = {
      person,
      client,
      everywhere,
      sized: (full) => Math.ceil(short ? full / SHORT_FORM_DIVISOR : full),
    };
    const loads: Load[] = [
      ['nothing', () => setTimeout(1000)],
      ...heaviestWork(scene),
      ...(await largestCalls(scene)),
      ...(await largestRequests(scene)),
    ];

    const bystander = await Bystander.start(target, other.token, LIGHT);
    try {
      // The first round starts the workspace.
      await bystander.slowest();
      for (const [name, work] of loads.filter(([name]) => run.includes(name))) {
        if (!target.isRunning) break;
        await run.check(name, work);
        const slowest = await bystander.slowest();
        const finding = `${name}: the other member's slowest call was ${slowest.name}, in ${slowest.ms} ms; the server worked ${slowest.serverMs} ms at most during one`;
        if (slowest.failure) run.fault(`${finding}. One failed: ${slowest.failure}`);
        else if (!short && slowest.ms > SLOWEST_MS) run.fault(finding);
        else run.note(finding);
      }
    } finally {
      await bystander.stop();
    }
    run.note(`The machine's load was ${loadavg()[0]?.toFixed(1)}.`);
  });
}
