import type { Runtime } from '../../kernel/workspaces/runtime.ts';
import { type Check, failed, ok, type Verdict, warning } from '../../lib/check.ts';
import type { RunJob } from '../folders/job.ts';
import { checkMounts } from '../folders/mounts-check.ts';

export function dockerChecks(runtime: Runtime, runJob: RunJob, options: { scratch: string; image: string }): Check[] {
  return [
    { name: 'engine', run: async () => ok(`Docker answers; workspaces running: ${(await runtime.running()).length}`) },
    { name: 'image', run: (signal) => checkImage(runtime, runJob, options.image, signal) },
    { name: 'mounts', run: (signal) => checkMounts(options.scratch, runJob, signal) },
  ];
}

async function checkImage(runtime: Runtime, runJob: RunJob, image: string, signal: AbortSignal): Promise<Verdict> {
  const { exitCode } = await runJob({ folders: {}, writable: false, command: ['bash', '-c', ':'], signal });
  if (exitCode !== 0) return failed(`${image} cannot run bash.`, 'Run `docker compose build`, or correct BERTH_IMAGE.');
  // Read after the job, since the engine's limits are known only once it has run something.
  if (runtime.description.enforcesLimits) return ok(`${image} runs, with limits in force`);
  return warning(
    `${image} runs, but the engine cannot limit its memory, CPU and processes.`,
    'Give a rootless engine cgroup v2 delegation.',
  );
}
