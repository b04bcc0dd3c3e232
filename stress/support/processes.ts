import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { memoryOf } from '../../bench/support/memory.ts';

/** A process may end between being listed and being read. */
function unlessEnded<Value>(read: () => Value, otherwise: Value): Value {
  try {
    return read();
  } catch {
    return otherwise;
  }
}

export function childrenOf(pid: number): number[] {
  const ofThread = (thread: string): string[] =>
    readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8').match(/\d+/g) ?? [];
  return unlessEnded(() => readdirSync(`/proc/${pid}/task`).flatMap(ofThread).map(Number), []);
}

export function withDescendants(pid: number): number[] {
  return [pid, ...childrenOf(pid).flatMap(withDescendants)];
}

export function descriptorsOf(pid: number): number {
  return unlessEnded(() => readdirSync(`/proc/${pid}/fd`).length, 0);
}

/** In MB, with shared pages split among their users. */
export function sharedMemoryOf(pid: number): number {
  return unlessEnded(() => memoryOf(pid).pss, 0);
}

/** The most that it has ever held, in MB. */
export function peakMemoryOf(pid: number): number {
  return (
    unlessEnded(() => Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0), 0) / 1024
  );
}

export async function until(what: string, holds: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = Date.now() + 60_000;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`A minute passed before ${what}`);
    await delay(20);
  }
}

/** A signal would otherwise end the process without its `exit` listeners, which clear up. */
export function exitOnSignals(): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));
}
