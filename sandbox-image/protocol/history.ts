import { z } from 'zod';
import type { OperationSet } from './operation.ts';

export const MAX_HOLDERS = 4096;
/** For all processes together. */
export const MAX_HELD_PATHS = 10_000;

/** Relative to the workspace or the home folder, with one character for each byte. */
const heldPaths = z.array(z.string().max(4096)).max(MAX_HELD_PATHS);

const mode = z.int().min(0).max(0o7777).optional();

const openFiles = z.object({
  pid: z.int(),
  program: z.string().max(200),
  processId: z.string().max(200).nullable(),
  open: heldPaths,
  /** Files that it still holds, though they were removed or replaced. */
  deleted: heldPaths,
});
export type OpenFiles = z.output<typeof openFiles>;

export const historyOperations = {
  /** An empty workspace's checkpoint needs no scanner, only the modes of its folder and its home folder. */
  'history.modeIfEmpty': { input: z.object({}), output: z.object({ mode, homeMode: mode }) },
  'history.openFiles': {
    input: z.object({ inHome: z.boolean().optional() }),
    output: z.object({ processes: z.array(openFiles).max(MAX_HOLDERS) }),
  },
  /** Ends these processes, each with the whole command that it belongs to. */
  'history.stopHolders': { input: z.object({ pids: z.array(z.int()).max(MAX_HOLDERS) }), output: z.object({}) },
} satisfies OperationSet;

export const historyStreams = {
  /** Frames both ways, as `history/frames.ts` describes: one request, and its answer. No other is expected soon after the last. */
  'history.exchange': {
    input: z.object({
      isLast: z.boolean().optional(),
      /** How long the scanner should stay ready for the next request. */
      lingerMs: z.number().optional(),
      /** The login shell is asked for its variables again afterwards. */
      changesHome: z.boolean().optional(),
    }),
    output: z.object({}),
  },
} satisfies OperationSet;
