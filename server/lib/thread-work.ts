import { constants, getPriority, setPriority } from 'node:os';
import { parentPort, workerData } from 'node:worker_threads';

/** The body of an entry that `inThread` runs. Its work gives way to calls when the processors are busy. */
export function answerInThread<Data>(work: (data: Data) => unknown): void {
  // Only on Linux is a priority one thread's own.
  if (process.platform === 'linux') setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
  parentPort?.postMessage(work(workerData));
}
