import { z } from 'zod';
import type { OperationSet } from './operation.ts';

export const secretOperations = {
  /** What to mask in the output of processes. The variables themselves come with `session.configure`. */
  'secrets.mask': {
    input: z.object({ secrets: z.array(z.object({ name: z.string(), value: z.string() })) }),
    output: z.object({}),
  },
} satisfies OperationSet;
