import type { ProcessSummary } from '../../api/types.ts';

type State = Pick<ProcessSummary, 'status' | 'exitCode' | 'signal' | 'timedOut' | 'wasStopped'>;

export interface Ending {
  verdict: 'done' | 'failed' | 'stopped';
  words: string;
}

/** The signals that a program gets for a fault of its own. */
const CRASH = /^SIG(SEGV|ABRT|BUS|FPE|ILL|TRAP|SYS)$/;

/** How a process ended, in the same words on every page. Undefined while it runs. */
export function endingOf({ status, exitCode, signal, timedOut, wasStopped }: State): Ending | undefined {
  if (status === 'running') return undefined;
  if (status === 'interrupted') return { verdict: 'stopped', words: 'interrupted' };
  if (timedOut) return { verdict: 'failed', words: 'timed out' };
  if (wasStopped) return { verdict: 'stopped', words: 'stopped' };
  if (signal) return { verdict: 'failed', words: `${CRASH.test(signal) ? 'crashed' : 'killed'}, ${signal}` };
  return { verdict: exitCode === 0 ? 'done' : 'failed', words: `exit ${exitCode}` };
}
