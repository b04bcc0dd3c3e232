import type { z } from 'zod';

/**
 * One thing that the server can ask of a daemon. The server parses `output`, since a workspace is untrusted.
 * The daemon imports these as types only, which keeps zod out of its start-up and its memory.
 */
export interface Operation {
  input: z.ZodType;
  output: z.ZodType;
  /**
   * A stream on which only the daemon sends. The server's half is ended at once: were it open, the daemon's Node would
   * reset the stream after its last byte, and a slow reader would lose what it had not yet read.
   */
  isOneWay?: true;
}

export type OperationSet = Record<string, Operation>;
export type InputOf<O extends Operation> = z.output<O['input']>;
export type OutputOf<O extends Operation> = z.output<O['output']>;
