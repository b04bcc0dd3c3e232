import { setImmediate } from 'node:timers/promises';
import type Sqlite from 'better-sqlite3';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { Checkpoints, Rooted } from './checkpoints.ts';
import { ObjectGraph, type Tally } from './object-graph.ts';
import type { Objects } from './objects.ts';
import { byWorth, isPermanent } from './retention.ts';

/** Above this share of its limit, a workspace gives up old checkpoints. */
const CROWDED_SHARE = 0.8;
/** The same, for ordinary checkpoints, after a new one did not fit. */
const REFUSED_SHARE = 0.5;
const DROPS_WORTH_A_SWEEP = 20;
/** This many of the newest ordinary checkpoints are worth more than older protected ones. */
const RECENT = 10;

/**
 * Holds each workspace of a store to its own limit. Its use is what its checkpoints held at the last sweep, plus what
 * it has sent since.
 */
export class Room {
  private readonly refused = new Set<string>();

  constructor(
    private readonly database: Sqlite.Database,
    private readonly objects: Objects,
    private readonly checkpoints: Checkpoints,
    private readonly maxBytes: number,
  ) {}

  charge(workspace: string, bytes: number): void {
    this.database
      .prepare('INSERT INTO usage VALUES (?, ?, 0) ON CONFLICT DO UPDATE SET bytes = bytes + excluded.bytes')
      .run(workspace, bytes);
  }

  requireWithinLimit(workspace: string): void {
    const used = this.database.prepare<[string], number>('SELECT bytes FROM usage WHERE workspace = ?').pluck();
    if ((used.get(workspace) ?? 0) <= this.maxBytes) return;
    this.refused.add(workspace);
    throw new BerthError(
      'E_NO_SPACE',
      `This workspace's history would pass its limit of ${this.maxBytes / 2 ** 20} MB. Delete large files; the operator can delete checkpoints or raise BERTH_HISTORY_MB.`,
    );
  }

  /** Frees room if that is worth a walk of every tree. Nothing else may use the store meanwhile. */
  async tidy(force: boolean): Promise<void> {
    if (!force && !this.isDue()) return;
    const graph = new ObjectGraph(this.database);
    await graph.load(this.objects, this.checkpoints.roots());
    const used = new Map<string, number>();
    for (const workspace of this.checkpoints.workspaces()) used.set(workspace, await this.trim(workspace, graph));
    await graph.sweep(this.checkpoints.roots());
    this.refused.clear();
    this.database.transaction(() => {
      this.database.exec('DELETE FROM usage; UPDATE upkeep SET dropped = 0');
      const insert = this.database.prepare('INSERT INTO usage VALUES (?, ?, ?)');
      for (const [workspace, bytes] of used) insert.run(workspace, bytes, bytes);
    })();
  }

  private isDue(): boolean {
    const due = this.database.prepare(
      `SELECT 1 FROM upkeep WHERE dropped >= ?
       UNION ALL SELECT 1 FROM usage WHERE bytes > ? AND bytes > bytes_after_sweep + ?`,
    );
    const { maxBytes, refused } = this;
    return refused.size > 0 || due.get(DROPS_WORTH_A_SWEEP, CROWDED_SHARE * maxBytes, 0.01 * maxBytes) !== undefined;
  }

  /** Keeps checkpoints in the order of their worth while they fit, and drops the rest. Returns the room they take. */
  private async trim(workspace: string, graph: ObjectGraph): Promise<number> {
    const { needed, lastRestore, lastDeletion, guarded, ordinary } = byWorth(
      this.checkpoints.dated(workspace),
      Date.now(),
    );
    const tally = graph.tally();
    // The latest restore's two states are not counted, so that a restore in a full store does not block what follows.
    const uncounted = new Set(lastRestore.flatMap(({ roots }) => roots));
    const counted = (roots: string[]): string[] => roots.filter((root) => !uncounted.has(root));
    for (const each of needed) tally.add(isPermanent(each) ? each.roots : counted(each.roots));
    if (!tally.add(counted(this.checkpoints.lastScans(workspace)), this.maxBytes))
      this.checkpoints.forgetScan(workspace);
    await this.keepWithin(this.maxBytes, lastDeletion, tally);

    // A workspace whose files alone crowd it still keeps checkpoints in a part of the room that is left.
    const left = this.maxBytes - tally.bytes;
    const ceiling = Math.max(CROWDED_SHARE * this.maxBytes, tally.bytes + left / 2);
    const lowered = Math.max(REFUSED_SHARE * this.maxBytes, tally.bytes + left / 4);
    const forOrdinary = this.refused.has(workspace) ? lowered : ceiling;
    await this.keepWithin(forOrdinary, ordinary.slice(0, RECENT), tally);
    await this.keepWithin(ceiling, guarded, tally);
    await this.keepWithin(forOrdinary, ordinary.slice(RECENT), tally);
    return Math.round(tally.bytes);
  }

  private async keepWithin(ceiling: number, candidates: Rooted[], tally: Tally): Promise<void> {
    for (const candidate of candidates) {
      if (!tally.add(candidate.roots, ceiling)) this.checkpoints.drop([candidate]);
      await setImmediate();
    }
  }
}
