import { z } from 'zod';
import { ERROR_CODES } from './errors.ts';
import type { OperationSet } from './operation.ts';

const path = z.string().max(4096);

const entry = z.object({
  path,
  kind: z.enum(['file', 'folder', 'absent']),
  size: z.int().min(0),
  /** Changes when the file does. */
  version: z.string().regex(/^[\w.-]{0,100}$/),
});
export type TransferEntry = z.output<typeof entry>;

/** What the daemon sends back on an upload's stream, as JSON. */
export const uploadOutcome = z.union([
  z.object({ path, size: z.number(), sha256: z.string().max(64), replacedCopy: path.optional() }),
  z.object({ code: z.enum(ERROR_CODES), message: z.string() }),
]);
export type UploadOutcome = z.output<typeof uploadOutcome>;

export const transferOperations = {
  'transfer.describe': { input: z.object({ path }), output: entry },
} satisfies OperationSet;

export const transferStreams = {
  /** `length` bytes from `start`, of the file as it was described. */
  'transfer.download': {
    input: z.object({ path, version: z.string(), start: z.number(), length: z.number() }),
    output: z.object({}),
    isOneWay: true,
  },
  /** A folder as a gzipped tar. */
  'transfer.archive': { input: z.object({ path }), output: z.object({}), isOneWay: true },
  /** The file's bytes and then `endMark`. A dropped link can look like an end, so only the mark says that all has come. */
  'transfer.upload': { input: z.object({ path, endMark: z.string() }), output: z.object({}) },
} satisfies OperationSet;
