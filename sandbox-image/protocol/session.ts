import { z } from 'zod';
import type { OperationSet } from './operation.ts';

export const sessionOperations = {
  /** The first call on every link, and again whenever these values change. */
  'session.configure': {
    input: z.object({ env: z.record(z.string(), z.string()), fullAccess: z.boolean() }),
    output: z.object({
      protocolVersion: z.number(),
      /** Without the kept ones, which come back after a stop. */
      runningProcesses: z.number(),
      keptProcesses: z.number().optional(),
    }),
  },
  'session.toolchains': {
    input: z.object({}),
    output: z.object({ toolchains: z.record(z.string().max(40), z.string().max(200)) }),
  },
} satisfies OperationSet;
