import { Session } from 'node:inspector/promises';
import { performance } from 'node:perf_hooks';

const LOOK_EVERY_MS = 10_000;
const RESTING_UTILIZATION = 0.02;
const WORTHWHILE_BYTES = 2 * 1024 * 1024;

/** V8 sizes its heap for the last load and keeps it so. Only the inspector's collection shrinks it; that opens no port. */
export function releaseMemoryAtRest(): void {
  let since = performance.eventLoopUtilization();
  let settledBytes = 0;
  setInterval(async () => {
    const isResting = performance.eventLoopUtilization(since).utilization < RESTING_UTILIZATION;
    if (isResting && process.memoryUsage.rss() > settledBytes + WORTHWHILE_BYTES) {
      const session = new Session();
      session.connect();
      await session.post('HeapProfiler.collectGarbage');
      // Disconnecting from inside the inspector's own reply would deadlock.
      await new Promise(setImmediate);
      session.disconnect();
      settledBytes = process.memoryUsage.rss();
    }
    since = performance.eventLoopUtilization();
  }, LOOK_EVERY_MS).unref();
}
