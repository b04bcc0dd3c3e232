import { setImmediate } from 'node:timers/promises';

/** Long work that yields wherever it can be interrupted. */
export type Steps<Result> = Generator<void, Result>;

const TURN_MS = 5;

export function atOnce<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Lets the event loop run every few milliseconds, so that the work holds up no other request. */
export async function inTurns<Result>(steps: Steps<Result>): Promise<Result> {
  for (let turnEnd = performance.now() + TURN_MS; ; ) {
    const step = steps.next();
    if (step.done) return step.value;
    if (performance.now() < turnEnd) continue;
    await setImmediate();
    turnEnd = performance.now() + TURN_MS;
  }
}
