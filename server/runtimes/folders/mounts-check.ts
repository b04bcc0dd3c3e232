import { randomUUID } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { failed, ok, type Verdict } from '../../lib/check.ts';
import type { RunJob } from './job.ts';

/** Proves that a sandbox sees the real folder. An engine on another machine, or in a VM, may mount a different one. */
export async function checkMounts(dataDir: string, runJob: RunJob, signal: AbortSignal): Promise<Verdict> {
  const probe = await mkdtemp(join(dataDir, '.doctor-'));
  try {
    const mark = randomUUID();
    await writeFile(join(probe, 'mark'), mark);
    const command = ['sh', '-c', ': > probe/written && cat probe/mark'];
    const { stdout } = await runJob({ folders: { probe }, writable: true, command, signal });
    if (stdout === mark) return ok('a sandbox reads and writes its folders');
    return failed(
      'A sandbox cannot read and write a folder that it is given.',
      "Run the engine on this machine, and put BERTH_DATA_DIR where it may mount: mind Docker Desktop's file sharing.",
    );
  } finally {
    await rm(probe, { recursive: true, force: true });
  }
}
