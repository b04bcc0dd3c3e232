import { Session } from 'node:inspector/promises';
import { performance } from 'node:perf_hooks';

const LOOK_EVERY_MS = 10_000;
const RESTING_UTILIZATION = 0.02;
const WORTHWHILE_BYTES = 2 * 1024 * 1024;

/**
 * Forces a collection once the process is at rest, since V8 otherwise keeps its heap at the size of the last load.
 * Only the inspector's collection shrinks the heap. It opens no port. docs/reference/performance.md has the figures.
 */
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
