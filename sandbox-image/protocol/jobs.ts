import { z } from 'zod';
import type { OperationSet } from './operation.ts';

const jobId = z.string().regex(/^\w{1,40}$/);

export const jobOperations = {
  /** Puts a run's input in a file outside the project, where git and checkpoints do not see it. */
  'jobs.writeInput': {
    input: z.object({ jobId, base64: z.string() }),
    output: z.object({ path: z.string().max(4096) }),
  },
  'jobs.removeInput': { input: z.object({ jobId }), output: z.object({}) },
} satisfies OperationSet;
