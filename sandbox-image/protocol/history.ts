import { z } from 'zod';
import type { OperationSet } from './operation.ts';

export const historyOperations = {
  /** An empty workspace's checkpoint needs no scanner, only the mode of its folder. */
  'history.modeIfEmpty': { input: z.object({}), output: z.object({ mode: z.int().min(0).max(0o7777).optional() }) },
} satisfies OperationSet;

export const historyStreams = {
  /** Frames both ways, as `history/frames.ts` describes: one request, and its answer. No other is expected soon after the last. */
  'history.exchange': { input: z.object({ isLast: z.boolean().optional() }), output: z.object({}) },
} satisfies OperationSet;
