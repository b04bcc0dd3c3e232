import type { Activity } from '../../api/types.ts';
import { endingOf } from '../processes/ending.ts';

export interface Outcome {
  verdict: Activity['status'] | 'paused' | 'refused' | 'ongoing' | 'stopped';
  /** What the row adds to the input. */
  words?: string;
}

/** What a call came to for the person who watches: a command that ends badly is a call that succeeded, but not to them. */
export function outcomeOf({ status, paused, refused, process, exitCode }: Activity): Outcome {
  if (paused) return { verdict: 'paused' };
  if (refused) return { verdict: 'refused' };
  if (status !== 'done') return { verdict: status };
  if (!process) return exitCode ? { verdict: 'failed', words: `exit ${exitCode}` } : { verdict: 'done' };
  if (process.status === 'unknown') return { verdict: 'stopped', words: 'no longer running' };
  const ending = endingOf({ ...process, status: process.status });
  if (!ending) return { verdict: 'ongoing', words: 'still running' };
  return ending.verdict === 'done' ? { verdict: 'done' } : ending;
}

export function hasFailed(call: Activity): boolean {
  return ['failed', 'refused'].includes(outcomeOf(call).verdict);
}
