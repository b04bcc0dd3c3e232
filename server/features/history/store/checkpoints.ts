import type Sqlite from 'better-sqlite3';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { newId } from '../../../lib/ids.ts';
import type { NewCheckpoint, StoredCheckpoint, Trees } from '../model.ts';
import { durably } from './database.ts';
import { measureLoss } from './loss.ts';
import type { Objects } from './objects.ts';
import { CHURN_MS, type Dated, isMassDeletion, outdated } from './retention.ts';

const COLUMNS = `id, label, created_at AS createdAt, kind, author, files, bytes, changed, root,
  home_root AS homeRoot, whole_root AS wholeRoot,  before_mass_deletion AS beforeMassDeletion`;

type Row = Omit<StoredCheckpoint, 'createdAt' | 'author' | 'beforeMassDeletion' | 'home' | 'whole' | 'trees'> & {
  root: string;
  homeRoot: string | null;
  wholeRoot: string | null;
  createdAt: number;
  author: string | null;
  beforeMassDeletion: number;
};

/** A checkpoint with the hashes of all its trees. */
export type Rooted = Dated & { roots: string[] };

/** The records of one store's checkpoints. Each belongs to one workspace, and is found only through it. */
export class Checkpoints {
  constructor(
    private readonly database: Sqlite.Database,
    private readonly objects: Objects,
    private readonly keep: number,
  ) {}

  /** Newest first. */
  list(workspace: string, offset: number, limit: number): { checkpoints: StoredCheckpoint[]; total: number } {
    const total = this.database.prepare('SELECT count(*) FROM checkpoints WHERE workspace = ?').pluck().get(workspace);
    return { checkpoints: this.select(workspace, 'TRUE', [], limit, offset), total: total as number };
  }

  /** By its id, or else the newest with that label. */
  find(workspace: string, name: string): StoredCheckpoint {
    const found =
      this.select(workspace, 'id = ?', [name.trim().toLowerCase()])[0] ??
      this.select(workspace, "label = ? AND kind = 'manual'", [name.trim()])[0];
    if (found) return found;
    throw new BerthError(
      'E_NOT_FOUND',
      `This workspace has no checkpoint "${name.slice(0, 60)}". list_checkpoints shows those that it has.`,
    );
  }

  /** The checkpoint to compare with when the caller names none. */
  baseline(workspace: string): StoredCheckpoint {
    for (const condition of ["kind = 'manual'", 'starts_burst', 'TRUE']) {
      const [found] = this.select(workspace, condition);
      if (found) return found;
    }
    throw new BerthError(
      'E_NOT_FOUND',
      'This workspace has no checkpoint to compare with. create_checkpoint takes one.',
    );
  }

  /** Adds a checkpoint. An automatic one that equals the newest is not added, and the newest is returned. */
  add(workspace: string, trees: Trees, details: NewCheckpoint): StoredCheckpoint {
    const [previous] = this.select(workspace, 'TRUE');
    const isRepeat =
      details.kind === 'automatic' &&
      previous?.trees.files === trees.files &&
      (trees.home === undefined || trees.home === previous.trees.home);
    if (isRepeat && !details.startsBurst) return previous;
    const id = isRepeat ? previous.id : newId('cp');
    durably(this.database, () => {
      if (!isRepeat) this.insert(id, workspace, trees, details, previous);
      if (details.startsBurst) this.database.prepare('UPDATE checkpoints SET starts_burst = 1 WHERE id = ?').run(id);
      this.drop(outdated(this.dated(workspace), this.keep, Date.now()));
    });
    return this.find(workspace, id);
  }

  /** Keeps the tree of a workspace's last scan, since its next one sends only what differs from it. */
  noteScan(workspace: string, root: string): void {
    this.database
      .prepare('INSERT INTO last_scans (workspace, root) VALUES (?, ?) ON CONFLICT DO UPDATE SET root = excluded.root')
      .run(workspace, root);
  }

  noteHomeScan(workspace: string, root: string): void {
    this.database.prepare('UPDATE last_scans SET home_root = ? WHERE workspace = ?').run(root, workspace);
  }

  drop(checkpoints: { id: string }[]): void {
    for (const { id } of checkpoints) this.database.prepare('DELETE FROM checkpoints WHERE id = ?').run(id);
    this.database.prepare('UPDATE upkeep SET dropped = dropped + ?').run(checkpoints.length);
  }

  lastScans(workspace: string): string[] {
    const select = this.database.prepare<[string], (string | null)[]>(
      'SELECT root, home_root FROM last_scans WHERE workspace = ?',
    );
    return (select.raw().get(workspace) ?? []).filter((root) => root !== null);
  }

  forgetScan(workspace: string): void {
    this.database.prepare('DELETE FROM last_scans WHERE workspace = ?').run(workspace);
  }

  workspaces(): string[] {
    return this.database
      .prepare<[], string>('SELECT workspace FROM checkpoints UNION SELECT workspace FROM last_scans')
      .pluck()
      .all();
  }

  forget(workspace: string): void {
    for (const table of ['checkpoints', 'last_scans'])
      this.database.prepare(`DELETE FROM ${table} WHERE workspace = ?`).run(workspace);
  }

  roots(): string[] {
    return this.database
      .prepare<[], string>(
        `SELECT root FROM (
           SELECT root FROM checkpoints UNION SELECT home_root FROM checkpoints UNION SELECT whole_root FROM checkpoints
           UNION SELECT root FROM last_scans UNION SELECT home_root FROM last_scans
         ) WHERE root IS NOT NULL`,
      )
      .pluck()
      .all();
  }

  /** Oldest first. */
  dated(workspace: string): Rooted[] {
    return this.database
      .prepare<[string], Dated & { roots: string }>(
        `SELECT id, concat_ws(' ', root, home_root, whole_root) AS roots, kind,
           created_at AS createdAt, target, starts_burst AS startsBurst,
           before_mass_deletion AS beforeMassDeletion
         FROM checkpoints WHERE workspace = ? ORDER BY position`,
      )
      .all(workspace)
      .map((row) => ({ ...row, roots: row.roots.split(' ') }));
  }

  private insert(
    id: string,
    workspace: string,
    trees: Trees,
    details: NewCheckpoint,
    previous?: StoredCheckpoint,
  ): void {
    const { files, bytes } = this.objects.totals(trees.whole ?? trees.files);
    const loss = previous && measureLoss(this.objects, previous.trees.files, trees.files);
    if (loss && isMassDeletion(loss.lost, this.objects.totals(previous.trees.files).files))
      this.markMassDeletion(workspace, previous.id, loss.place);
    else if (previous && this.hasLostHome(previous.trees, trees)) this.markMassDeletion(workspace, previous.id, 'home');
    const { kind, label, author = null, target = null } = details;
    this.database
      .prepare(
        `INSERT INTO checkpoints (id, workspace, root, kind, label, author, created_at, files, bytes, changed, target,
           home_root, whole_root)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      )
      .run(
        id,
        workspace,
        trees.files,
        kind,
        label,
        author,
        Date.now(),
        files,
        bytes,
        loss?.changed ?? 0,
        target,
        trees.home ?? null,
        trees.whole ?? null,
      );
  }

  /** A whole checkpoint's home is not compared with an ordinary one's, whose lack of caches would look like a loss. */
  private hasLostHome(before: Trees, after: Trees): boolean {
    if (!before.home || !after.home || before.whole) return false;
    return isMassDeletion(
      measureLoss(this.objects, before.home, after.home).lost,
      this.objects.totals(before.home).files,
    );
  }

  /** Of repeated deletions in one place only the first and the latest stay marked, so that churn ages out. */
  private markMassDeletion(workspace: string, id: string, place: string): void {
    const same = 'workspace = :workspace AND deletion_place = :place AND before_mass_deletion';
    this.database
      .prepare(
        `UPDATE checkpoints SET before_mass_deletion = 0
         WHERE ${same} AND created_at > :since AND position > (SELECT min(position) FROM checkpoints WHERE ${same})`,
      )
      .run({ workspace, place, since: Date.now() - CHURN_MS });
    this.database
      .prepare('UPDATE checkpoints SET before_mass_deletion = 1, deletion_place = ? WHERE id = ?')
      .run(place, id);
  }

  private select(
    workspace: string,
    condition: string,
    values: string[] = [],
    limit = 1,
    offset = 0,
  ): StoredCheckpoint[] {
    return this.database
      .prepare<unknown[], Row>(
        `SELECT ${COLUMNS} FROM checkpoints WHERE workspace = ? AND ${condition} ORDER BY position DESC LIMIT ? OFFSET ?`,
      )
      .all(workspace, ...values, limit, offset)
      .map(({ root, homeRoot, wholeRoot, ...row }) => ({
        ...row,
        trees: { files: root, home: homeRoot ?? undefined, whole: wholeRoot ?? undefined },
        home: homeRoot !== null,
        whole: wholeRoot !== null,
        createdAt: new Date(row.createdAt).toISOString(),
        author: row.author ?? undefined,
        beforeMassDeletion: row.beforeMassDeletion === 1,
      }));
  }
}
