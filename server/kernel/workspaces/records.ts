import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { MINUTE_MS } from '../../lib/time.ts';
import type { Member } from '../identity/caller.ts';
import type { Settings } from '../settings/settings.ts';
import type { SandboxSettings } from '../settings/workspaces.ts';
import type { Database, Statement } from '../store/database.ts';

/**
 * Each state is stored before the work that it stands for, so that a start after a crash knows what to finish. A `spare`
 * is whole and nobody's: a template's build, or a copy of one in a pool.
 */
export type RecordState = 'creating' | 'spare' | 'ready' | 'deleted' | 'purging';

/** The `expiresAt` of a workspace that has been nobody's all its life. */
export const NEVER_HANDED_OVER = 0;

/** What is stored of a disposable workspace. */
export interface WorkspaceRecord {
  id: string;
  name: string;
  state: RecordState;
  /** Null once that member is removed. */
  creatorId: string | null;
  /** Its settings follow this template, or else the named workspace that it was forked from. */
  template: string | null;
  namedParent: string | null;
  /** Those settings as last seen, which go on applying if the configuration drops their origin. */
  settings: SandboxSettings;
  /** What its set-up chose. The image replaces that of `settings`, and the variables yield to theirs. */
  overrides: { image?: string; env?: Record<string, string> };
  /** In a few words, if a command of its set-up failed. */
  setupFailure: string | null;
  /** Where its files came from, in words. */
  source: string | null;
  createdAt: number;
  expiresAt: number;
  deletedAt: number | null;
}

export interface Holdings {
  workspaces: number;
  diskBytes: number;
}

type Row = Omit<WorkspaceRecord, 'settings' | 'overrides'> & { settings: string; overrides: string };

const SELECT = `
  SELECT id, name, state, creator_id AS creatorId, template, named_parent AS namedParent, settings, source,
    overrides, setup_failure AS setupFailure,
    created_at AS createdAt, expires_at AS expiresAt, deleted_at AS deletedAt FROM workspaces`;

const toRecord = (row: Row): WorkspaceRecord => ({
  ...row,
  settings: JSON.parse(row.settings),
  overrides: JSON.parse(row.overrides),
});
const toRow = (record: WorkspaceRecord): Row => ({
  ...record,
  settings: JSON.stringify(record.settings),
  overrides: JSON.stringify(record.overrides),
});

export class WorkspaceRecords {
  private readonly findById: Statement<[string], Row>;
  private readonly findExpired: Statement<[number], string>;
  private readonly findMembership: Statement<[{ id: string; memberId: string }]>;

  constructor(private readonly database: Database) {
    this.findById = database.prepare(`${SELECT} WHERE id = ?`);
    this.findExpired = database
      .prepare<[number], string>("SELECT id FROM workspaces WHERE state = 'ready' AND expires_at <= ?")
      .pluck();
    this.findMembership = database.prepare(`
      SELECT 1 FROM workspaces WHERE id = @id AND creator_id = @memberId
      UNION ALL SELECT 1 FROM workspace_members WHERE workspace_id = @id AND member_id = @memberId`);
  }

  /** Oldest first. */
  inState(...states: RecordState[]): WorkspaceRecord[] {
    return this.database
      .prepare<[string], Row>(`${SELECT} WHERE state IN (SELECT value FROM json_each(?)) ORDER BY rowid`)
      .all(JSON.stringify(states))
      .map(toRecord);
  }

  find(id: string): WorkspaceRecord | undefined {
    const row = this.findById.get(id);
    return row && toRecord(row);
  }

  /** The ids of those whose time is up and that are not yet deleted. */
  expired(): string[] {
    return this.findExpired.all(Date.now());
  }

  insert(record: WorkspaceRecord): void {
    this.database
      .prepare(`INSERT INTO workspaces
        (id, name, state, creator_id, template, named_parent, settings, overrides, setup_failure, source, created_at,
          expires_at, deleted_at)
        VALUES (@id, @name, @state, @creatorId, @template, @namedParent, @settings, @overrides, @setupFailure, @source,
          @createdAt, @expiresAt, @deletedAt)`)
      .run(toRow(record));
  }

  /** Puts a record in the place of the spare with its id. That succeeds once, so a spare never goes to two members. */
  replaceSpare(record: WorkspaceRecord): void {
    this.database.transaction(() => {
      const { changes } = this.database
        .prepare("DELETE FROM workspaces WHERE id = ? AND state = 'spare'")
        .run(record.id);
      if (changes !== 1) throw new Error(`Workspace ${record.id} is no spare.`);
      this.insert(record);
    })();
  }

  update(id: string, changes: Partial<WorkspaceRecord>): WorkspaceRecord {
    const record = { ...(this.find(id) as WorkspaceRecord), ...changes };
    this.database
      .prepare(`UPDATE workspaces SET name = @name, state = @state, settings = @settings, expires_at = @expiresAt,
        deleted_at = @deletedAt, overrides = @overrides, setup_failure = @setupFailure WHERE id = @id`)
      .run(toRow(record));
    return record;
  }

  remove(id: string): void {
    this.database.transaction(() => {
      this.database.prepare('DELETE FROM workspace_disk_use WHERE workspace_id = ?').run(id);
      this.database.prepare('DELETE FROM workspaces WHERE id = ?').run(id);
    })();
  }

  /** Whether the member created it or has had it shared. */
  includes(id: string, memberId: string): boolean {
    return this.findMembership.get({ id, memberId }) !== undefined;
  }

  sharedWith(id: string): string[] {
    return this.database
      .prepare<[string], string>(
        'SELECT name FROM workspace_members JOIN members ON id = member_id WHERE workspace_id = ? ORDER BY name',
      )
      .pluck()
      .all(id);
  }

  share(id: string, memberId: string): void {
    this.database.prepare('INSERT OR IGNORE INTO workspace_members VALUES (?, ?)').run(id, memberId);
  }

  unshare(id: string, memberId: string): void {
    this.database.prepare('DELETE FROM workspace_members WHERE workspace_id = ? AND member_id = ?').run(id, memberId);
  }

  diskUse(id: string): number | undefined {
    return this.database
      .prepare<[string], number>('SELECT bytes FROM workspace_disk_use WHERE workspace_id = ?')
      .pluck()
      .get(id);
  }

  setDiskUse(id: string, bytes: number): void {
    this.database.prepare('INSERT OR REPLACE INTO workspace_disk_use VALUES (?, ?)').run(id, bytes);
  }

  /** A member's live workspaces, and the bytes in those and in the ones that can be recovered. */
  heldBy(memberId: string): Holdings {
    return this.database
      .prepare(`SELECT count(*) FILTER (WHERE state != 'deleted') AS workspaces, total(bytes) AS diskBytes
        FROM workspaces LEFT JOIN workspace_disk_use ON workspace_id = id WHERE creator_id = ? AND state != 'purging'`)
      .get(memberId) as Holdings;
  }

  memberById(id: string | null): Member | undefined {
    return this.database.prepare<[string | null], Member>('SELECT id, name, role FROM members WHERE id = ?').get(id);
  }

  memberNamed(name: string): Member {
    const member = this.database
      .prepare<[string], Member>('SELECT id, name, role FROM members WHERE name = ?')
      .get(name.trim());
    if (member) return member;
    throw new BerthError('E_NOT_FOUND', `There is no member "${name.slice(0, 60)}". Check the name with an owner.`);
  }
}

export function recoverableUntil({ deletedAt }: WorkspaceRecord, settings: Settings): number {
  return (deletedAt ?? 0) + Math.round(settings.BERTH_RECOVERY_DAYS * 24 * 60 * MINUTE_MS);
}

export function hasExpired({ deletedAt, expiresAt }: WorkspaceRecord): boolean {
  return (deletedAt ?? Date.now()) >= expiresAt;
}
