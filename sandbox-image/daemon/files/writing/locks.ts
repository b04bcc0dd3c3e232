import { lstatSync } from 'node:fs';
import { isInside } from '../../paths.ts';

interface Claim {
  keys: string[];
  released: Promise<unknown>;
}

/** Makes changes to the same files wait for each other, in the order they came. A folder stands for all it holds. */
export class PathLocks {
  private readonly claims = new Set<Claim>();

  /** Takes real paths, all at once, so two holders cannot deadlock. `work` must not ask for them again. */
  async hold<Result>(paths: string[], work: () => Promise<Result>): Promise<Result> {
    const keys = paths.flatMap(keysOf);
    const earlier = [...this.claims].filter((claim) =>
      claim.keys.some((held) => keys.some((key) => isInside(held, key) || isInside(key, held))),
    );
    const result = Promise.all(earlier.map((claim) => claim.released)).then(work);
    const claim = { keys, released: result.catch(() => {}) };
    this.claims.add(claim);
    try {
      return await result;
    } finally {
      this.claims.delete(claim);
    }
  }
}

/** Hard links are one file under several names. */
function keysOf(path: string): string[] {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats?.isFile() && stats.nlink > 1 ? [path, `${stats.dev}:${stats.ino}`] : [path];
}
