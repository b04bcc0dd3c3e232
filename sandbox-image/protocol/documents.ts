import { z } from 'zod';
import type { OperationSet } from './operation.ts';

const reading = z.object({
  format: z.enum(['pdf', 'docx', 'doc', 'odt', 'rtf', 'xlsx', 'xlsb', 'xls', 'ods', 'pptx', 'ppt', 'odp', 'notebook']),
  text: z.string(),
  totalPages: z.number(),
  truncated: z.boolean(),
  /** The `pages` that gets what was asked for and did not fit. */
  nextPages: z.string().optional(),
  sheets: z.array(z.object({ name: z.string(), pages: z.string() })).optional(),
});
export type DocumentReading = z.output<typeof reading>;

export const documentOperations = {
  'documents.read': {
    input: z.object({ path: z.string(), pages: z.string().optional() }),
    output: reading.extend({ path: z.string() }),
  },
} satisfies OperationSet;
