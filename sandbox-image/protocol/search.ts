import { z } from 'zod';
import type { OperationSet } from './operation.ts';

const count = z.number().int().nonnegative();
const scope = { path: z.string(), includeIgnored: z.boolean(), maxResults: count };

const coverage = z.object({
  path: z.string(),
  /** Whether what ignore files name was left out. */
  skippedIgnored: z.boolean(),
  /** How many files and folders could not be opened. */
  unreadable: count,
  truncated: z.boolean(),
  truncatedBy: z.enum(['max_results', 'size', 'time']).optional(),
});
export type Coverage = z.output<typeof coverage>;

const contextLine = z.object({ line: count, text: z.string() });
const match = contextLine.extend({
  file: z.string(),
  /** Where the match starts, for a line that was cut around it. */
  column: count.optional(),
  before: z.array(contextLine).optional(),
  after: z.array(contextLine).optional(),
});
export type Match = z.output<typeof match>;

const query = { pattern: z.string(), glob: z.string().optional(), ignoreCase: z.boolean(), literal: z.boolean() };
const fileList = coverage.extend({ files: z.array(z.string()) });
export type FileList = z.output<typeof fileList>;

export const searchOperations = {
  'search.lines': {
    input: z.object({ ...scope, ...query, contextLines: count }),
    output: coverage.extend({ matches: z.array(match) }),
  },
  'search.files': { input: z.object({ ...scope, ...query }), output: fileList },
  'search.glob': { input: z.object({ ...scope, glob: z.string() }), output: fileList },
} satisfies OperationSet;
