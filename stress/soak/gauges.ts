import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { sandboxPids } from '../../bench/support/memory.ts';
import { descriptorsOf, sharedMemoryOf, withDescendants } from '../support/processes.ts';
import type { Target } from '../support/target.ts';

export type Sample = Record<string, number>;

/** A gauge has levelled off if its last fifth is at most this much above its middle fifth. */
const GROWTH_ALLOWED = 0.1;
/** Below this many MB, descriptors or processes, a difference is noise. */
const NOISE = 5;

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** `du` fails on a file that vanishes, and still prints the rest. */
function megabytesIn(...paths: string[]): Promise<number> {
  return new Promise((resolve) =>
    execFile('du', ['-skc', ...paths], (_error, output) => resolve(Number(/(\d+)\ttotal/.exec(output)?.[1]) / 1024)),
  );
}

export async function takeSample({ process: server, dataDir }: Target): Promise<Sample> {
  const pid = server?.pid as number;
  const sandboxed = sandboxPids(dataDir).flatMap(withDescendants);
  return {
    'server MB': sharedMemoryOf(pid),
    'server descriptors': descriptorsOf(pid),
    'workspace MB': sum(sandboxed.map(sharedMemoryOf)),
    'workspace descriptors': sum(sandboxed.map(descriptorsOf)),
    processes: new Set([...withDescendants(pid), ...sandboxed]).size,
    'disk MB': await megabytesIn(dataDir),
    'history MB': await megabytesIn(join(dataDir, 'history')),
  };
}

/** The median of each fifth of a series. */
export function byFifths(series: number[]): number[] {
  return [0, 1, 2, 3, 4].map((fifth) => {
    const part = series.slice(Math.floor((fifth * series.length) / 5), Math.ceil(((fifth + 1) * series.length) / 5));
    return part.toSorted((a, b) => a - b)[Math.floor(part.length / 2)] as number;
  });
}

export function levelsOff(series: number[]): boolean {
  const [, , middle = 0, , last = 0] = byFifths(series);
  return last - middle <= Math.max(NOISE, middle * GROWTH_ALLOWED);
}
