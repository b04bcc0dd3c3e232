import { z } from 'zod';
import type { OperationSet } from './operation.ts';

const request = z.object({
  code: z.string(),
  /** Whose session it is. Each member has their own, because a session holds that member's credentials. */
  member: z.object({ id: z.string(), name: z.string() }),
  session: z.string(),
  cwd: z.string().optional(),
  /** Added to the workspace's variables. */
  env: z.record(z.string(), z.string()),
  reset: z.boolean().optional(),
  interrupt: z.boolean().optional(),
  timeoutMs: z.number(),
  /** The session ends after this long without code to run. */
  idleMs: z.number(),
  cancelKey: z.string(),
});
export type CodeRequest = z.output<typeof request>;

const result = z.object({
  /** `stuck`: the code did not stop when it was interrupted. `died`: the session's process ended. */
  status: z.enum(['ok', 'error', 'interrupted', 'stuck', 'died']),
  /** Both streams, in order. */
  output: z.string(),
  /** The last expression, as text. */
  value: z.string().nullable(),
  /** A traceback. */
  error: z.string().nullable(),
  /** The pictures that the code drew. */
  files: z.array(z.string().max(4096)),
  truncated: z.boolean(),
  /** What happened to the session, in sentences. */
  notes: z.array(z.string()),
  /** The session's process, and where this code's output starts in its log. */
  processId: z.string().max(100),
  cursor: z.number(),
});
export type CodeResult = z.output<typeof result>;

export const pythonOperations = {
  /** Runs code in a session, which is started if need be. A dropped link does not stop code that has begun. */
  'python.run': { input: request, output: result },
  /** Interrupts the code of a `python.run`, or takes it out of the queue. */
  'python.cancel': { input: z.object({ cancelKey: z.string() }), output: z.object({}) },
} satisfies OperationSet;
