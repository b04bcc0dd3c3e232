import type { ProgramResult, ProgramRun } from '../../lib/run-program.ts';

export interface SandboxJob extends ProgramRun {
  /** Each folder appears in the job's working directory under its key. */
  folders: Record<string, string>;
  writable: boolean;
}

/**
 * Runs a program of the server's choosing (`du`, `find`, `tar`) over workspace folders, in a throwaway sandbox with no
 * network, so that the server itself opens no path in them.
 */
export type RunJob = (job: SandboxJob) => Promise<ProgramResult>;
