/** Long work that yields wherever it can be interrupted. */
export type Steps<Result> = Generator<void, Result>;

/** A small call passes through the event loop dozens of times, and waits each time for one turn. */
const TURN_MS = 1;

const waiting: (() => void)[] = [];

/** Each pass of the event loop has one turn, so many long works delay other calls no more than one does. */
function nextTurn(): Promise<void> {
  if (waiting.length === 0) setImmediate(giveTurn);
  return new Promise((resume) => waiting.push(resume));
}

function giveTurn(): void {
  waiting.shift()?.();
  if (waiting.length > 0) setImmediate(giveTurn);
}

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
    await nextTurn();
    turnEnd = performance.now() + TURN_MS;
  }
}
