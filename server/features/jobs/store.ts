import { newKey } from '../../kernel/access/keys.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Vault } from '../../kernel/store/vault.ts';
import { hashSecret } from '../../lib/ids.ts';
import type { Job } from './model.ts';

const SELECT = `SELECT id, workspace_id AS workspaceId, name, member_id AS memberId, plan, next_at AS nextAt,
  sealed_key AS sealedKey FROM jobs`;

/** The saved jobs. A trigger's key is stored encrypted, so that its member can read the URL again. */
export class JobStore {
  constructor(
    private readonly database: Database,
    private readonly vault: Vault,
  ) {}

  byId(id: string): Job | undefined {
    return this.where('id = ?', id)[0];
  }

  byKey(key: string): Job | undefined {
    return this.where('key_hash = ?', hashSecret(key))[0];
  }

  named(workspaceId: string, name: string): Job | undefined {
    return this.where('workspace_id = ? AND name = ?', workspaceId, name)[0];
  }

  inWorkspace(workspaceId: string): Job[] {
    return this.where('workspace_id = ? ORDER BY name', workspaceId);
  }

  dueBy(time: number): Job[] {
    return this.where('next_at <= ?', time);
  }

  earliestTime(): number | null {
    return this.database.prepare<[], number | null>('SELECT min(next_at) FROM jobs').pluck().get() ?? null;
  }

  /** `key` is the trigger's: one to keep, `true` for a new one, or absent for none. */
  put(job: Omit<Job, 'sealedKey'>, key?: string | true): Job {
    const secret = key === true ? newKey() : key;
    const sealedKey = secret ? this.vault.seal(job.id, secret) : null;
    this.database
      .prepare(
        `INSERT INTO jobs VALUES (@id, @workspaceId, @name, @memberId, @plan, @nextAt, @keyHash, @sealedKey)
         ON CONFLICT (id) DO UPDATE SET member_id = @memberId, plan = @plan, next_at = @nextAt, key_hash = @keyHash,
           sealed_key = @sealedKey`,
      )
      .run({ ...job, plan: JSON.stringify(job.plan), keyHash: secret ? hashSecret(secret) : null, sealedKey });
    return { ...job, sealedKey };
  }

  keyOf({ id, sealedKey }: Job): string | undefined {
    try {
      return sealedKey ? this.vault.open(id, sealedKey) : undefined;
    } catch {
      // With another `secret.key` the URL still works, and cannot be shown.
      return undefined;
    }
  }

  setNextTime(id: string, time: number | null): void {
    this.database.prepare('UPDATE jobs SET next_at = ? WHERE id = ?').run(time, id);
  }

  remove(id: string): void {
    this.database.prepare('DELETE FROM jobs WHERE id = ?').run(id);
  }

  forget(workspaceId: string): void {
    this.database.prepare('DELETE FROM jobs WHERE workspace_id = ?').run(workspaceId);
  }

  private where(condition: string, ...values: unknown[]): Job[] {
    return this.database
      .prepare<unknown[], Omit<Job, 'plan'> & { plan: string }>(`${SELECT} WHERE ${condition}`)
      .all(...values)
      .map((row) => ({ ...row, plan: JSON.parse(row.plan) }));
  }
}
