import type { Runtime } from '../../kernel/workspaces/runtime.ts';
import { type Check, ok, skipped, type Verdict, warning } from '../../lib/check.ts';
import type { RunJob } from '../folders/job.ts';
import { checkMounts } from '../folders/mounts-check.ts';

export function localChecks(runtime: Runtime, runJob: RunJob, dataDir: string): Check[] {
  return [
    { name: 'engine', run: () => checkEngine(runtime) },
    { name: 'image', run: () => skipped("the local runtime uses this machine's programs") },
    { name: 'mounts', run: (signal) => checkMounts(dataDir, runJob, signal) },
  ];
}

async function checkEngine(runtime: Runtime): Promise<Verdict> {
  if (runtime.description.isolation === 'none')
    return warning('Commands run as you, with no sandbox.', 'Install bubblewrap, or use `docker compose up`.');
  return ok(`bubblewrap makes sandboxes; workspaces running: ${(await runtime.running()).length}`);
}
