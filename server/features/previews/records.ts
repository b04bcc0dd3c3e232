import { newKey } from '../../kernel/access/keys.ts';
import type { Database, Statement } from '../../kernel/store/database.ts';
import { hashSecret, newSecret } from '../../lib/ids.ts';

export const PREVIEW_ACCESS = ['link', 'team'] as const;

export interface Preview {
  id: string;
  memberId: string;
  /** The token or grant that shared it. */
  callerId: string;
  workspaceId: string;
  port: number;
  origin: string;
  access: (typeof PREVIEW_ACCESS)[number];
  allowUnmanaged: 0 | 1;
  createdAt: number;
  expiresAt: number;
  stoppedAt: number | null;
}

/** A preview link (`link`) is exchanged once for a `pass`, which a browser keeps as a cookie. */
export type KeyKind = 'link' | 'pass';

export interface Key {
  previewId: string;
  /** The signed-in member that it was made for. */
  visitorId: string | null;
  expiresAt: number;
  usedAt: number | null;
}

/** An expired preview is kept this long, so that its preview link can say what became of it. */
const KEPT_AFTER_EXPIRY_MS = 30 * 24 * 3600_000;
const SELECT_PREVIEWS = `SELECT id, member_id AS memberId, caller_id AS callerId, workspace_id AS workspaceId, port, origin,
  access, allow_unmanaged AS allowUnmanaged, created_at AS createdAt, expires_at AS expiresAt, stopped_at AS stoppedAt
  FROM previews`;

/** Previews and their keys. Only a key's hash is stored. */
export class PreviewRecords {
  private readonly previewById: Statement<[string], Preview>;
  private readonly keyByHash: Statement<[Buffer, KeyKind], Key>;

  constructor(private readonly database: Database) {
    this.previewById = database.prepare(`${SELECT_PREVIEWS} WHERE id = ?`);
    this.keyByHash = database.prepare(
      `SELECT preview_id AS previewId, visitor_id AS visitorId, expires_at AS expiresAt, used_at AS usedAt
       FROM preview_keys WHERE hash = ? AND kind = ?`,
    );
  }

  add(preview: Preview): void {
    this.database.prepare('DELETE FROM previews WHERE expires_at < ?').run(Date.now() - KEPT_AFTER_EXPIRY_MS);
    this.database
      .prepare(
        `INSERT INTO previews VALUES (@id, @memberId, @callerId, @workspaceId, @port, @origin, @access, @allowUnmanaged,
         @createdAt, @expiresAt, @stoppedAt)`,
      )
      .run(preview);
  }

  find(id: string): Preview | undefined {
    return this.previewById.get(id);
  }

  /** Neither stopped nor expired, oldest first. */
  unended(): Preview[] {
    return this.database
      .prepare<[number], Preview>(`${SELECT_PREVIEWS} WHERE stopped_at IS NULL AND expires_at > ? ORDER BY rowid`)
      .all(Date.now());
  }

  stop(id: string): void {
    this.database.prepare('UPDATE previews SET stopped_at = ? WHERE id = ?').run(Date.now(), id);
  }

  /** Returns the key's secret. */
  addKey(kind: KeyKind, { previewId, visitorId, expiresAt }: Omit<Key, 'usedAt'>): string {
    const secret = kind === 'link' ? newKey() : newSecret(kind);
    this.database
      .prepare('INSERT INTO preview_keys VALUES (?, ?, ?, ?, ?, NULL)')
      .run(hashSecret(secret), previewId, kind, visitorId, expiresAt);
    return secret;
  }

  findKey(kind: KeyKind, secret: string): Key | undefined {
    return this.keyByHash.get(hashSecret(secret), kind);
  }

  markUsed(secret: string): void {
    this.database.prepare('UPDATE preview_keys SET used_at = ? WHERE hash = ?').run(Date.now(), hashSecret(secret));
  }
}
