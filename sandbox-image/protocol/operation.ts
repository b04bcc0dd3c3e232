import type { z } from 'zod';

/**
 * One thing that the server can ask of a daemon. The server parses `output`, since a workspace is untrusted.
 * The daemon imports these as types only, which keeps zod out of its start-up and its memory.
 */
export interface Operation {
  input: z.ZodType;
  output: z.ZodType;
}

export type OperationSet = Record<string, Operation>;
export type InputOf<O extends Operation> = z.output<O['input']>;
export type OutputOf<O extends Operation> = z.output<O['output']>;
