import type { Checkpoint } from '../model.ts';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const HOURLY_FOR_MS = 2 * DAY_MS;
const DAILY_FOR_MS = 30 * DAY_MS;
const MASS_DELETION_FILES = 50;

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

/** The checkpoints that retention is allowed to drop, oldest first like `checkpoints`. */
export function droppable(checkpoints: Dated[], now: number): Dated[] {
  const isFreshUndo = ({ kind, createdAt }: Dated): boolean => kind === 'undo' && now - createdAt < DAILY_FOR_MS;
  const needed = new Set([
    checkpoints.at(-1)?.id,
    checkpoints.findLast(({ startsBurst }) => startsBurst)?.id,
    // A recent `undo` checkpoint and its target are kept, so that an interrupted restore can be repeated.
    ...checkpoints.filter(isFreshUndo).flatMap(({ id, target }) => [id, target]),
  ]);
  return checkpoints.filter(
    ({ id, kind, beforeMassDeletion }) =>
      (kind === 'automatic' || kind === 'undo') && !beforeMassDeletion && !needed.has(id),
  );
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
