import type { ManagedProcess } from './process.ts';

/** Of each kind, so that a run of quick commands does not push out the log of a server that crashed. */
const KEPT = { count: 100, bytes: 64 * 1024 * 1024 };
/** A sweep looks through /proc, so it waits until there is this much to do. */
const SLACK = { count: 50, bytes: 16 * 1024 * 1024 };

export function isWorthSweeping(ended: { count: number; bytes: number }): boolean {
  return ended.count >= SLACK.count || ended.bytes >= SLACK.bytes;
}

export function latestFirst(ended: ManagedProcess[]): ManagedProcess[] {
  const endOf = ({ record }: ManagedProcess): number => Date.parse(record.endedAt ?? '');
  return ended.toReversed().sort((a, b) => endOf(b) - endOf(a));
}

/** Those of the ended processes that are to be forgotten. */
export function expired(ended: ManagedProcess[]): ManagedProcess[] {
  const used = { background: { count: 0, bytes: 0 }, foreground: { count: 0, bytes: 0 } };
  return latestFirst(ended).filter(({ record, output }) => {
    const kind = record.background ? used.background : used.foreground;
    kind.count++;
    kind.bytes += output.log.size;
    return kind.count > KEPT.count || kind.bytes > KEPT.bytes;
  });
}
