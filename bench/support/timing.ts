export type Work = () => Promise<unknown>;

/** The result of work that was timed where it ran, without the trip there. */
export class SelfTimed {
  constructor(readonly elapsed: number) {}
}

export async function timeOf(work: Work): Promise<number> {
  const start = performance.now();
  const result = await work();
  return result instanceof SelfTimed ? result.elapsed : performance.now() - start;
}

export function percentile(samples: number[], share: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * share))] ?? Number.NaN;
}

export const median = (samples: number[]): number => percentile(samples, 0.5);

/** A slow contender makes fewer runs, so that the benchmark ends. */
const LONGEST_TURN_MS = 500;

export interface Turns {
  rounds: number;
  /** How many runs a contender makes in a row before the next one's turn. */
  runs?: number;
  /** Rounds that come first and do not count. */
  warmUp?: number;
}

/** Median milliseconds for each contender. They take turns, so that a drift in the machine's speed hits all alike. */
export async function interleave<Name extends string>(
  contenders: Record<Name, Work>,
  { rounds, runs = 1, warmUp = 1 }: Turns,
): Promise<Record<Name, number>> {
  const entries = Object.entries<Work>(contenders).map(([name, work]) => ({ name, work, samples: [] as number[] }));
  for (let round = -warmUp; round < rounds; round++) {
    for (const { work, samples } of entries) {
      const turnEnd = performance.now() + LONGEST_TURN_MS;
      for (let run = 0; run < runs && performance.now() < turnEnd; run++) {
        const elapsed = await timeOf(work);
        if (round >= 0) samples.push(elapsed);
      }
    }
  }
  return Object.fromEntries(entries.map(({ name, samples }) => [name, median(samples)])) as Record<Name, number>;
}
