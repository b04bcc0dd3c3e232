import type { Database, Statement } from '../../kernel/store/database.ts';
import type { Vault } from '../../kernel/store/vault.ts';
import { hashSecret } from '../../lib/ids.ts';

/**
 * The limit on each kind of record that a stranger can create: unapproved registrations, and unfinished authorizations.
 */
const MAX_UNCLAIMED = 1000;

interface Row {
  payload: Buffer;
  consumedAt: number | null;
}

interface Dependencies {
  database: Database;
  vault: Vault;
}

/** The authorization server's state. Ids are often tokens, so only their hashes are stored; the rest is encrypted. */
export class Records {
  private readonly findGrant: Statement<[Buffer, number], { id: string; resource: string }>;

  constructor(private readonly deps: Dependencies) {
    this.findGrant = deps.database.prepare(`
      SELECT id, resource FROM oauth_records JOIN tokens ON id = grant_id
      WHERE model = 'AccessToken' AND oauth_records.hash = ? AND oauth_records.expires_at > ?`);
  }

  /** Uses neither the provider nor the vault, because it runs for every call. */
  grantOfAccessToken(token: string): { id: string; resource: string } | undefined {
    return this.findGrant.get(hashSecret(token), Date.now());
  }

  find<Payload>(model: string, id: string): { payload: Payload; consumedAt: number | null } | undefined {
    const row = this.deps.database
      .prepare<[string, Buffer, number], Row>(
        `SELECT payload, consumed_at AS consumedAt FROM oauth_records
         WHERE model = ? AND hash = ? AND (expires_at IS NULL OR expires_at > ?)`,
      )
      .get(model, hashSecret(id), Date.now());
    return row && { ...row, payload: JSON.parse(this.deps.vault.open(`oauth:${model}:${id}`, row.payload)) };
  }

  /** Saving a record again leaves its expiry as it was. */
  save(model: string, id: string, payload: object, lifetimeMs: number, grantId?: string): void {
    const { database, vault } = this.deps;
    const sealed = vault.seal(`oauth:${model}:${id}`, JSON.stringify(payload));
    database.transaction(() => {
      this.prune(model);
      database
        .prepare(
          `INSERT INTO oauth_records (model, hash, grant_id, payload, expires_at) VALUES (?, ?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET payload = excluded.payload`,
        )
        .run(model, hashSecret(id), grantId ?? null, sealed, Date.now() + lifetimeMs);
    })();
  }

  keep(model: string, id: string): void {
    this.deps.database
      .prepare('UPDATE oauth_records SET expires_at = NULL WHERE model = ? AND hash = ?')
      .run(model, hashSecret(id));
  }

  consume(model: string, id: string): void {
    this.deps.database
      .prepare('UPDATE oauth_records SET consumed_at = ? WHERE model = ? AND hash = ? AND consumed_at IS NULL')
      .run(Date.now(), model, hashSecret(id));
  }

  remove(model: string, id: string): void {
    this.deps.database.prepare('DELETE FROM oauth_records WHERE model = ? AND hash = ?').run(model, hashSecret(id));
  }

  removeOfGrant(grantId: string): void {
    this.deps.database.prepare('DELETE FROM oauth_records WHERE grant_id = ?').run(grantId);
  }

  private prune(model: string): void {
    const { database } = this.deps;
    database.prepare('DELETE FROM oauth_records WHERE expires_at <= ?').run(Date.now());
    database
      .prepare(
        `DELETE FROM oauth_records WHERE rowid IN (
           SELECT rowid FROM oauth_records WHERE +model = ? AND grant_id IS NULL AND expires_at IS NOT NULL
           ORDER BY rowid DESC LIMIT -1 OFFSET ?)`,
      )
      .run(model, MAX_UNCLAIMED - 1);
  }
}
