import { DAY_MS, HOUR_MS } from '../../../lib/time.ts';
import type { Checkpoint } from '../model.ts';

const HOURLY_FOR_MS = 2 * DAY_MS;
const DAILY_FOR_MS = 30 * DAY_MS;
const MASS_DELETION_FILES = 50;
/** A mass deletion that is repeated in the same place within this time is churn, as of a build's output. */
export const CHURN_MS = 7 * DAY_MS;

export interface Dated {
  id: string;
  kind: Checkpoint['kind'];
  createdAt: number;
  /** For an `undo` checkpoint: the checkpoint that was restored. */
  target: string | null;
  startsBurst: number;
  beforeMassDeletion: number;
}

export function isMassDeletion(lostFiles: number, filesBefore: number): boolean {
  return lostFiles >= MASS_DELETION_FILES || (lostFiles > 0 && lostFiles >= filesBefore / 2);
}

export function isPermanent({ kind }: Dated): boolean {
  return kind === 'manual' || kind === 'origin';
}

function isFreshUndo({ kind, createdAt }: Dated, now: number): boolean {
  return kind === 'undo' && now - createdAt < DAILY_FOR_MS;
}

/** The checkpoints that may go with age, oldest first like `checkpoints`. */
function droppable<Each extends Dated>(checkpoints: Each[], now: number): Each[] {
  const needed = new Set([
    checkpoints.at(-1)?.id,
    checkpoints.findLast(({ startsBurst }) => startsBurst)?.id,
    // A recent `undo` checkpoint and its target are kept, so that an interrupted restore can be repeated.
    ...checkpoints.filter((each) => isFreshUndo(each, now)).flatMap(({ id, target }) => [id, target]),
  ]);
  return checkpoints.filter((each) => !isPermanent(each) && !each.beforeMassDeletion && !needed.has(each.id));
}

/** A workspace's checkpoints by how hard they are held when room is short. Each list is newest first. */
export interface Worth<Each> {
  /** Never dropped. */
  needed: Each[];
  /** Of those, the latest `undo` checkpoint and its target. */
  lastRestore: Each[];
  /** The one before the latest mass deletion, unless it is needed anyway. */
  lastDeletion: Each[];
  /** Those of earlier mass deletions and restores. */
  guarded: Each[];
  ordinary: Each[];
}

export function byWorth<Each extends Dated>(checkpoints: Each[], now: number): Worth<Each> {
  const newestFirst = checkpoints.toReversed();
  const undo = newestFirst.find((each) => isFreshUndo(each, now));
  const lastRestore = newestFirst.filter(({ id }) => id === undo?.id || id === undo?.target);
  const burstStart = newestFirst.find(({ startsBurst }) => startsBurst);
  const deletion = newestFirst.find(({ beforeMassDeletion }) => beforeMassDeletion);
  const ordinary = new Set(droppable(checkpoints, now));
  const worth: Worth<Each> = { needed: [], lastRestore, lastDeletion: [], guarded: [], ordinary: [] };
  for (const [index, each] of newestFirst.entries()) {
    if (index === 0 || isPermanent(each) || each === burstStart || lastRestore.includes(each)) worth.needed.push(each);
    else if (each === deletion) worth.lastDeletion.push(each);
    else worth[ordinary.has(each) ? 'ordinary' : 'guarded'].push(each);
  }
  return worth;
}

/** Past the newest `keep`, the first of each hour stays for two days, and the first of each day for thirty. */
export function outdated(checkpoints: Dated[], keep: number, now: number): Dated[] {
  const periods = new Set<string>();
  return droppable(checkpoints, now)
    .slice(0, -keep)
    .filter(({ createdAt }) => {
      if (now - createdAt >= DAILY_FOR_MS) return true;
      const length = now - createdAt < HOURLY_FOR_MS ? HOUR_MS : DAY_MS;
      const period = `${length}:${Math.floor(createdAt / length)}`;
      const isTaken = periods.has(period);
      periods.add(period);
      return isTaken;
    });
}
