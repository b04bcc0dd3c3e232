// Berth's own program in the workspaces' namespace: a witness, or the set-up that precedes a workspace's container.
import { parseArgs } from 'node:util';
import { type Direction, fenceProblem, serveAsWitness } from './fence.ts';
import { NOT_FENCED } from './layout.ts';

const { values: options } = parseArgs({
  options: {
    serve: { type: 'boolean' },
    witness: { type: 'string', multiple: true, default: [] },
    closed: { type: 'string', multiple: true, default: [] },
    install: { type: 'boolean' },
  },
});

if (options.serve) {
  serveAsWitness();
  // Process 1 has no default action for a signal.
  process.on('SIGTERM', () => process.exit(0));
} else {
  // This comes first, since it gives the network plugin time.
  if (options.install) (await import('./install.ts')).install();
  const problem = await fenceProblem(options.witness, options.closed as Direction[]);
  if (problem) {
    console.error(problem);
    process.exitCode = NOT_FENCED;
  }
}
