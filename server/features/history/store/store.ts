import type Sqlite from 'better-sqlite3';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { FRAME, malformed } from '../../../../sandbox-image/protocol/history/frames.ts';
import { type FolderEntry, fromByteString, hashOf } from '../../../../sandbox-image/protocol/history/tree.ts';
import type {
  Changes,
  ChangesQuery,
  EmptyModes,
  HeldPaths,
  NewCheckpoint,
  Omissions,
  Plan,
  ScanKind,
  StoredCheckpoint,
  Trees,
} from '../model.ts';
import { describeChanges, notInEitherTree } from './changes.ts';
import { Checkpoints } from './checkpoints.ts';
import { entryAt, omissionsOf } from './compare.ts';
import { durably, openStoreFile, usedBytes } from './database.ts';
import { MissingObject, Objects } from './objects.ts';
import { type PlanSummary, RestorePlan } from './restore-plan.ts';
import { Room } from './room.ts';

export interface StoreLimits {
  maxBytes: number;
  keep: number;
}

/** The history of one workspace and its forks. It lives in the store's thread, and its methods are that thread's calls. */
export class Store {
  private readonly database: Sqlite.Database;
  private readonly objects: Objects;
  private readonly checkpoints: Checkpoints;
  private readonly room: Room;
  private readonly plans = new Map<string, RestorePlan>();

  constructor(file: string, limits: StoreLimits) {
    this.database = openStoreFile(file);
    this.objects = new Objects(this.database);
    this.checkpoints = new Checkpoints(this.database, this.objects, limits.keep);
    this.room = new Room(this.database, this.objects, this.checkpoints, limits.maxBytes);
  }

  /** Stores a workspace's objects. Returns false if a page refers to an object that is missing. */
  receive(workspace: string, frames: { kind: number; body: Uint8Array }[], mayOverdraw = false): boolean {
    return this.ifComplete(() => {
      const before = usedBytes(this.database);
      for (const { kind, body } of frames) {
        const bytes = Buffer.from(body.buffer, body.byteOffset, body.length);
        if (kind === FRAME.chunk) this.objects.addChunk(bytes);
        else if (kind === FRAME.page) this.objects.addPage(bytes);
        else throw malformed('an unknown kind of frame');
      }
      const added = usedBytes(this.database) - before;
      if (added <= 0) return;
      this.room.charge(workspace, added);
      if (!mayOverdraw) this.room.requireWithinLimit(workspace);
    });
  }

  /** Records a finished scan. Returns false if its tree is missing. A whole one is kept only by its checkpoint. */
  acceptScan(workspace: string, root: string, { inHome, whole }: ScanKind = {}): boolean {
    return this.ifComplete(() => {
      this.objects.totals(root);
      this.objects.top(root);
      if (whole) return;
      if (inHome) this.checkpoints.noteHomeScan(workspace, root);
      else this.checkpoints.noteScan(workspace, root);
    });
  }

  add(workspace: string, trees: Trees, details: NewCheckpoint): StoredCheckpoint {
    if (details.kind === 'manual' || details.kind === 'automatic') this.room.requireWithinLimit(workspace);
    return this.checkpoints.add(workspace, trees, details);
  }

  addEmpty(workspace: string, { mode, homeMode }: EmptyModes, details: NewCheckpoint): void {
    const home = homeMode === undefined ? undefined : this.emptyTree(homeMode);
    this.checkpoints.add(workspace, { files: this.emptyTree(mode), home }, details);
  }

  list(workspace: string, offset: number, limit: number): ReturnType<Checkpoints['list']> & { storedBytes: number } {
    return { ...this.checkpoints.list(workspace, offset, limit), storedBytes: usedBytes(this.database) };
  }

  find(workspace: string, name: string | undefined): StoredCheckpoint {
    return name === undefined ? this.checkpoints.baseline(workspace) : this.checkpoints.find(workspace, name);
  }

  remove(workspace: string, name: string): void {
    durably(this.database, () => this.checkpoints.drop([this.checkpoints.find(workspace, name)]));
  }

  forget(workspace: string): void {
    durably(this.database, () => this.checkpoints.forget(workspace));
  }

  omissions(root: string): Omissions {
    return omissionsOf(this.objects, root);
  }

  leavesOut(root: string, path: string): boolean {
    return entryAt(this.objects, root, path)?.type === 'omitted';
  }

  changes(from: string, to: string, query: ChangesQuery): Promise<Omit<Changes, 'from'>> {
    return describeChanges(this.objects, from, to, query);
  }

  /** Makes the plan that `restoreBytes` reads, until `endRestore`. It replaces an earlier one with its key. */
  planRestore(key: string, { now, target, paths, spared }: Plan): void {
    for (const path of paths) {
      const wanted = entryAt(this.objects, target, path);
      if (!wanted && !entryAt(this.objects, now, path)) throw notInEitherTree(path);
      if (wanted?.type !== 'omitted') continue;
      throw new BerthError(
        'E_NOT_FOUND',
        `The checkpoint leaves out ${fromByteString(path).slice(0, 300)}, so it cannot be restored. Nothing was changed.`,
      );
    }
    this.plans.set(key, new RestorePlan(this.objects, now, target, paths, spared));
  }

  /** Of the paths that processes hold, those that a plan concerns. */
  replacedAmong(key: string, held: HeldPaths): Promise<string[]> {
    return (this.plans.get(key) as RestorePlan).replacedAmong(held);
  }

  restoreBytes(key: string): Uint8Array {
    return this.plans.get(key)?.nextBytes() ?? new Uint8Array();
  }

  endRestore(key: string): PlanSummary {
    const { summary } = this.plans.get(key) as RestorePlan;
    this.plans.delete(key);
    return summary;
  }

  tidy(force: boolean): Promise<void> {
    return this.room.tidy(force);
  }

  isEmpty(): boolean {
    return !this.database.prepare('SELECT 1 FROM checkpoints UNION ALL SELECT 1 FROM last_scans').get();
  }

  close(): void {
    this.database.close();
  }

  private emptyTree(mode: number): string {
    const top: FolderEntry = { name: '', type: 'folder', mode, parts: [] };
    const page = Buffer.from(JSON.stringify([top]));
    this.objects.addPage(page);
    return hashOf(page);
  }

  private ifComplete(work: () => void): boolean {
    try {
      this.database.transaction(work)();
      return true;
    } catch (error) {
      if (error instanceof MissingObject) return false;
      throw error;
    }
  }
}
