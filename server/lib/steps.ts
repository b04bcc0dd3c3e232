import { setImmediate } from 'node:timers/promises';

/** Long work that yields wherever it can be interrupted. */
export type Steps<Result> = Generator<void, Result>;

/** A small call passes through the event loop dozens of times, and waits each time for a turn of every such work. */
const TURN_MS = 1;

export function atOnce<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Lets the event loop run between turns, so that the work holds up no other request. */
export async function inTurns<Result>(steps: Steps<Result>): Promise<Result> {
  for (let turnEnd = performance.now() + TURN_MS; ; ) {
    const step = steps.next();
    if (step.done) return step.value;
    if (performance.now() < turnEnd) continue;
    await setImmediate();
    turnEnd = performance.now() + TURN_MS;
  }
}
