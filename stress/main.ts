import { mkdirSync } from 'node:fs';
import { Argument, InvalidArgumentError, program } from 'commander';
import { BUNDLE_CACHE } from '../test/support/paths.ts';
import { findProgram } from '../test/support/programs.ts';
import { SCENARIOS } from './scenarios.ts';
import { exitOnSignals } from './support/processes.ts';
import { Run, type RunOptions } from './support/run.ts';

function positive(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('Expected a number above 0.');
}

program
  .name('npm run stress --')
  .addArgument(new Argument('<scenarios...>', 'what to run').choices(Object.keys(SCENARIOS)))
  .option('--seed <number>', 'decides every generated choice', positive, 1)
  .option('--short', 'the form that `npm test` runs', false)
  .option('--size <number>', 'how many workspaces, rounds, cases or calls', positive)
  .option('--minutes <number>', 'how long the soak lasts', positive)
  .option('--only <text>', 'only the cases whose name holds this')
  .showHelpAfterError()
  .parse();
if (!findProgram('bwrap')) program.error('The scenarios need a sandbox. Install bubblewrap.');

exitOnSignals();
mkdirSync(BUNDLE_CACHE, { recursive: true });
let faults = 0;
for (const name of program.args) {
  const [run, startedAt] = [new Run(program.opts<RunOptions>(), console.log), Date.now()];
  await SCENARIOS[name]?.(run);
  const seconds = Math.round((Date.now() - startedAt) / 1000);
  console.log(`${name}, seed ${run.options.seed}: ${run.faults.length} faults in ${seconds} s`);
  faults += run.faults.length;
}
process.exit(faults > 0 ? 1 : 0);
