import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { namesIn, TEMPLATE, template } from '../prepared/copies.ts';
import { type BrokeredHost, REACHES_HOST, withBrokeredHost } from '../support/brokered-host.ts';
import type { Random } from '../support/random.ts';
import { type Run, Tally } from '../support/run.ts';
import { sshLaptop } from '../support/ssh.ts';
import type { Target } from '../support/target.ts';
import { byFifths, levelsOff, type Sample, takeSample } from './gauges.ts';
import { type Desk, fileIn, fillLogs, JOBS, MIX, textWith } from './work.ts';

const CLIENTS_PER_WORKSPACE = 2;
const SAMPLES = 100;
const SANDBOXES_CAP_MB = 2600;
/** Before this, bounded stores are still filling, and growth says nothing. */
const LEVELS_AFTER_MINUTES = 15;

/** Low enough for a run to reach them. With the defaults, the same stores fill for weeks before they level off. */
const RETENTION = { BERTH_AUDIT_KEEP_MB: '4', BERTH_HISTORY_KEEP: '5', BERTH_RECOVERY_DAYS: '0' };

/** Many clients in mixed work: every reply is its caller's own, and nothing grows for ever. */
export async function soak(run: Run): Promise<void> {
  const names = Array.from({ length: run.size(3, 50) }, (_, index) => `soak-${index}`);
  const minutes = run.options.minutes ?? (run.options.short ? 0.15 : 20);
  const pauseMs = run.options.short ? 100 : 4000;
  const workspaces = Object.fromEntries(
    names.map((name) => [name, { ...REACHES_HOST, env: { SOAK_WORKSPACE: name } }]),
  );
  const config = { workspaces, templates: { [TEMPLATE]: template(100, 1, 2) } };

  await withBrokeredHost(run, { env: RETENTION, config }, async (target, host) => {
    await host.admit(target, names);
    const desks: Desk[] = [];
    for (const name of names.flatMap((each) => Array<string>(CLIENTS_PER_WORKSPACE).fill(each)))
      desks.push(await setUpDesk(target, host, name, `client-${desks.length}`, run.random.fork(desks.length)));
    if (minutes >= LEVELS_AFTER_MINUTES) for (const desk of desks) await fillLogs(desk);

    const laptop = await sshLaptop(target);
    const end = new AbortController();
    setMaxListeners(0, end.signal);
    const timer = setTimeout(() => end.abort(), minutes * 60_000);
    const repeat = async (pause: () => number, work: () => Promise<void>): Promise<void> => {
      do {
        await delay(pause(), undefined, { signal: end.signal }).catch(() => {});
        await work();
      } while (!end.signal.aborted && !run.isHopeless);
    };
    const done = new Tally();
    const durations: number[] = [];
    const samples: Sample[] = [];

    async function work(desk: Desk): Promise<void> {
      const [name, startedAt] = [desk.random.pick(MIX), performance.now()];
      await run.check(`${name} by ${desk.folder}`, () => JOBS[name](desk));
      durations.push(performance.now() - startedAt);
      done.add(name);
    }
    async function churn(): Promise<void> {
      await run.check('A disposable workspace', () => forkAndDelete(target, run.random.pick(desks), run.random.word()));
      done.add('fork');
      await run.check('A workspace from a pool', () => takeFromPool(target, run.random.word()));
      done.add('pooled');
    }
    async function visit(): Promise<void> {
      const [name, word] = [run.random.pick(names), run.random.word()];
      await run.check(`SSH to ${name}`, async () =>
        assert.equal(await laptop.output('ssh', `${name}.berth`, `echo ${word} $SOAK_WORKSPACE`), `${word} ${name}\n`),
      );
      done.add('ssh');
    }
    async function measure(): Promise<void> {
      const sample = await takeSample(target);
      if (samples.push(sample) % 10 === 0) run.note(describeSample(sample));
      if ((sample['workspace MB'] as number) <= SANDBOXES_CAP_MB) return;
      run.fault(`The workspaces passed the cap of ${SANDBOXES_CAP_MB} MB`);
      end.abort();
    }
    await Promise.all([
      ...desks.map((desk) =>
        repeat(
          () => desk.random.below(2 * pauseMs),
          () => work(desk),
        ),
      ),
      repeat(() => 5000 + 4 * pauseMs, churn),
      repeat(() => 1000 + pauseMs, visit),
      repeat(() => Math.max(1000, (minutes * 60_000) / SAMPLES), measure),
    ]).finally(() => clearTimeout(timer));

    const at = (share: number): string =>
      `${durations.toSorted((a, b) => a - b)[Math.floor(share * (durations.length - 1))]?.toFixed(0)} ms`;
    run.note(`${names.length} workspaces, ${desks.length} clients, ${minutes} minutes: ${durations.length} jobs.`);
    run.note(`${done}. Median ${at(0.5)}, 99th percentile ${at(0.99)}, slowest ${at(1)}.`);
    judgeGrowth(run, samples, minutes);
  });
}

async function setUpDesk(
  target: Target,
  host: BrokeredHost,
  workspace: string,
  folder: string,
  random: Random,
): Promise<Desk> {
  const client = await target.client(workspace, await target.newToken(folder));
  const word = random.word();
  await client.call('write_text_file', { path: fileIn(folder), content: textWith(word) });
  const checkpoint = (await client.call('create_checkpoint')).id;
  return { client, host, random, workspace, folder, word, start: { checkpoint, word } };
}

async function forkAndDelete(target: Target, { workspace, folder, start }: Desk, word: string): Promise<void> {
  const [client, name] = [await target.client(), `fork-${word}`];
  await client.call('create_workspace', { name, from_workspace: workspace, from_checkpoint: start.checkpoint });
  assert.equal(await client.sh(`cat ${fileIn(folder)}`, { workspace: name }), textWith(start.word));
  await client.call('delete_workspace', { name });
}

async function takeFromPool(target: Target, word: string): Promise<void> {
  const [client, name] = [await target.client(), `pooled-${word}`];
  await client.call('create_workspace', { name, template: TEMPLATE });
  await client.sh(`echo ${name} >> names`, { workspace: name });
  assert.deepEqual(await namesIn(client, name), [name]);
  await client.call('delete_workspace', { name });
}

function describeSample(sample: Sample): string {
  return Object.entries(sample)
    .map(([gauge, value]) => `${gauge} ${value.toFixed(0)}`)
    .join(', ');
}

function judgeGrowth(run: Run, samples: Sample[], minutes: number): void {
  if (minutes < LEVELS_AFTER_MINUTES) run.note(`Growth is not judged in under ${LEVELS_AFTER_MINUTES} minutes.`);
  for (const gauge of Object.keys(samples[0] ?? {})) {
    const series = samples.map((sample) => sample[gauge] as number);
    run.note(`${gauge}, by fifths of the run: ${byFifths(series).map(Math.round).join(', ')}`);
    if (minutes >= LEVELS_AFTER_MINUTES && !levelsOff(series)) run.fault(`${gauge} did not level off`);
  }
}
