import { z } from 'zod';
import type { OperationSet } from './operation.ts';

export const historyOperations = {} satisfies OperationSet;

export const historyStreams = {
  /** Frames both ways, as `history/frames.ts` describes: one request, and its answer. */
  'history.exchange': { input: z.object({}), output: z.object({}) },
} satisfies OperationSet;
