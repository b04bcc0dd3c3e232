import type { ProcessReading, Wait } from '../../protocol/processes.ts';
import type { Listeners } from '../ports/listeners.ts';
import { PatternSearch } from './pattern.ts';
import type { ManagedProcess } from './process.ts';

type WaitResult = NonNullable<ProcessReading['waitResult']>;

const SEARCH_DELAY_MS = 10;
/** Well before a flood overwrites what has not been searched. */
const SEARCH_AT_ONCE_BYTES = 1024 * 1024;
const PORT_POLL_MS = 100;

export interface WaitScope {
  /** Where in the log a pattern may match. */
  from: number;
  echo?: string;
  listeners: Listeners;
  /** Ends the wait, and never the process. */
  signal?: AbortSignal;
}

export function waitFor(target: ManagedProcess, wait: Wait, scope: WaitScope): Promise<WaitResult> {
  const { output, record } = target;
  const { pattern, port, quietMs } = wait;
  let search = pattern ? new PatternSearch(output.log, pattern, scope.from, scope.echo) : undefined;
  let portPending = port !== undefined;
  const hasConditions = search !== undefined || portPending;

  return new Promise((resolve) => {
    const cleanUps: (() => void)[] = [];
    let searchTimer: NodeJS.Timeout | undefined;
    let quietTimer: NodeJS.Timeout | undefined;
    let finished = false;

    const finish = (result: WaitResult): void => {
      finished = true;
      clearTimeout(searchTimer);
      clearTimeout(quietTimer);
      for (const cleanUp of cleanUps.splice(0)) cleanUp();
      resolve(result);
    };
    const checkPattern = (): void => {
      clearTimeout(searchTimer);
      searchTimer = undefined;
      const finding = search?.advance();
      if (finding === 'too_slow') finish('pattern_too_slow');
      if (finding === 'found') search = undefined;
      if (hasConditions && !search && !portPending) finish('met');
    };
    const check = (): void => {
      if (portPending) portPending = !scope.listeners.portsOf(record.id).includes(port as number);
      checkPattern();
    };
    const checkAndFinish = (otherwise: WaitResult): void => {
      check();
      finish(otherwise);
    };
    const onOutput = (): void => {
      if (quietMs) quietTimer = quietTimer?.refresh() ?? setTimeout(finish, quietMs, 'met');
      if (!search) return;
      if (search.unsearchedBytes > SEARCH_AT_ONCE_BYTES) checkPattern();
      else searchTimer ??= setTimeout(checkPattern, SEARCH_DELAY_MS);
    };

    check();
    if (!target.child) finish('ended');
    if (wait.ms <= 0 || scope.signal?.aborted) finish('timeout');
    if (finished) return;

    const deadline = setTimeout(checkAndFinish, wait.ms, 'timeout');
    const poll = portPending ? setInterval(check, PORT_POLL_MS) : undefined;
    const onAbort = (): void => finish('timeout');
    scope.signal?.addEventListener('abort', onAbort);
    cleanUps.push(
      target.onEnd(() => checkAndFinish('ended')),
      output.listen(onOutput),
      () => {
        clearTimeout(deadline);
        clearInterval(poll);
        scope.signal?.removeEventListener('abort', onAbort);
      },
    );
    if (output.log.length > scope.from) onOutput();
  });
}
