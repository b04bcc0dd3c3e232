import { getPriority, setPriority } from 'node:os';
import { parentPort, workerData } from 'node:worker_threads';

const BULK_NICENESS = 10;

/** Makes this thread give way to the one that answers calls, when the processors are busy. */
export function giveWay(niceness: number): void {
  // Only on Linux is a priority one thread's own.
  if (process.platform === 'linux') setPriority(Math.max(getPriority(), niceness));
}

/** The body of an entry that `inThread` runs. */
export function answerInThread<Data>(work: (data: Data) => unknown): void {
  giveWay(BULK_NICENESS);
  parentPort?.postMessage(work(workerData));
}
