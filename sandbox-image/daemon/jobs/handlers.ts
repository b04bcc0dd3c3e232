import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { jobOperations } from '../../protocol/jobs.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers } from '../handlers.ts';
import { explainSystemError } from '../system-errors.ts';

export function jobHandlers({ stateDir }: DaemonContext): Handlers<typeof jobOperations> {
  const folder = join(stateDir, 'job-inputs');
  const remove = (jobId: string): Promise<void> => rm(join(folder, jobId), { force: true, recursive: true });
  return {
    'jobs.writeInput': async ({ jobId, base64 }) => {
      const path = join(folder, jobId);
      try {
        await mkdir(folder, { recursive: true });
        await remove(jobId);
        await writeFile(path, Buffer.from(base64, 'base64'), { flag: 'wx', mode: 0o600 });
      } catch (error) {
        throw explainSystemError(error, "The run's input");
      }
      return { path };
    },
    'jobs.removeInput': async ({ jobId }) => {
      await remove(jobId);
      return {};
    },
  };
}
