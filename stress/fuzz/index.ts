import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createContext, Script } from 'node:vm';
import fc from 'fast-check';
import type { Run } from '../support/run.ts';
import { brokeredReplies, webSocketFrames } from './broker.ts';
import { channelOutput } from './channels.ts';
import { commands, terminalOutput } from './commands.ts';
import { devcontainers } from './devcontainer.ts';
import { engineFrames, frameContents, historyFrames } from './frames.ts';
import { gitAddresses, pushReports, pushRequests } from './git.ts';
import { schedules, triggerBodies } from './jobs.ts';
import { law, type Parser, soupOf, unlessRefused } from './parser.ts';
import { patches } from './patches.ts';
import { paths } from './paths.ts';

/** Far above what linear work takes on the longest input, and far below what quadratic work does. */
const PROCESSOR_CAP_MS = 3000;
const HANG_MS = 30_000;
const CASES_PER_LONG_INPUT = 50;

/** Berth's own parsers, on random input, on input whose meaning is known, and on long repetitive input. */
export async function fuzz(run: Run): Promise<void> {
  const scratch = mkdtempSync(join(tmpdir(), 'berth-fuzz-'));
  const parsers = {
    patches,
    historyFrames,
    engineFrames,
    frameContents,
    channelOutput,
    commands,
    terminalOutput,
    schedules,
    triggerBodies,
    pushRequests,
    pushReports,
    gitAddresses,
    brokeredReplies,
    webSocketFrames,
    devcontainers,
    paths: paths(scratch),
  };
  const cases = run.size(500, 30_000);
  for (const [name, parser] of Object.entries(parsers)) {
    if (!run.includes(name)) continue;
    const parse = interruptible(parser);
    const laws = { 'any input is read or refused': law(soupOf(parser.tokens, 30), parse), ...parser.laws };
    for (const [title, property] of Object.entries(laws))
      await run.check(`${name}: ${title}`, () => fc.assert(property, { seed: run.options.seed, numRuns: cases }));
    const longInputs = Math.ceil(cases / CASES_PER_LONG_INPUT);
    const slowest = await pump(run, name, { ...parser, parse }, longInputs);
    run.note(
      `${name}: ${Object.keys(laws).length * cases} cases, and ${longInputs} long inputs, the slowest in ${slowest.toFixed(0)} ms.`,
    );
  }
  rmSync(scratch, { recursive: true });
}

/** A script's timeout is the one way to stop synchronous code. */
function interruptible({ parse }: Parser): (input: string) => void {
  const context = createContext({ parse: (input: string) => unlessRefused(() => parse(input)), input: '' });
  const script = new Script('parse(input)');
  return (input) => void script.runInContext(Object.assign(context, { input }), { timeout: HANG_MS });
}

/** Tries a head, a piece repeated up to the longest input, and a tail. Gives the most processor time that one took. */
async function pump(run: Run, name: string, { tokens, longest, parse }: Parser, count: number): Promise<number> {
  const random = run.random.fork(name);
  const few = (most: number): string =>
    Array.from({ length: 1 + random.below(most) }, () => random.pick(tokens)).join('');
  let slowest = 0;
  for (let made = 0; made < count; made++) {
    const [head, piece, tail] = [few(3), few(2), few(2)];
    const input = head + piece.repeat((longest - head.length - tail.length) / piece.length) + tail;
    await run.check(`${name} on ${JSON.stringify([head, piece, tail])}, the middle repeated`, () => {
      const before = process.cpuUsage();
      parse(input);
      const usedMs = process.cpuUsage(before).user / 1000;
      slowest = Math.max(slowest, usedMs);
      if (usedMs > PROCESSOR_CAP_MS) throw new Error(`took ${usedMs.toFixed(0)} ms of processor time`);
    });
  }
  return slowest;
}
