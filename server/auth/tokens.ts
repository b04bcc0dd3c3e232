import type { Database, Statement } from '../store/database.ts';
import { hashSecret, matchesHash, newId, newSecret } from '../store/ids.ts';
import type { Caller, Role, Scope } from './caller.ts';

/** An `agent` token works on the MCP routes only, an `admin` token on the API only. */
export type TokenKind = 'agent' | 'admin';

export const OWNER_ID = 'owner';
/** The row that mirrors `BERTH_TOKEN`. */
const SETTING_TOKEN_ID = 'tok_setting';

interface LiveToken {
  id: string;
  name: string;
  hash: Buffer;
  scope: string;
  memberId: string;
  memberName: string;
  role: Role;
}

export interface NewToken {
  memberId: string;
  name: string;
  kind: TokenKind;
  scope?: Scope;
  expiresAt?: number;
}

export class Tokens {
  private readonly findLive: Statement<[Buffer, TokenKind, number], LiveToken>;

  constructor(private readonly database: Database) {
    this.findLive = database.prepare(`
      SELECT tokens.id, tokens.name, hash, scope, members.id AS memberId, members.name AS memberName, role
      FROM tokens JOIN members ON members.id = member_id
      WHERE hash = ? AND kind = ? AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > ?)`);
  }

  identify(secret: string, kind: TokenKind): Caller | undefined {
    const token = this.findLive.get(hashSecret(secret), kind, Date.now());
    if (!token || !matchesHash(secret, token.hash)) return undefined;
    const member = { id: token.memberId, name: token.memberName, role: token.role };
    return { id: token.id, name: token.name, member, scope: JSON.parse(token.scope) };
  }

  create(token: NewToken): { id: string; secret: string } {
    const made = { id: newId('tok'), secret: newSecret('berth') };
    this.insert(made.id, made.secret, token);
    return made;
  }

  /** Makes the stored tokens agree with `BERTH_TOKEN`. */
  adoptSetting(secret: string | undefined): void {
    // A token that is known already keeps its row, and so stays revoked if it was.
    const hash = secret ? hashSecret(secret) : null;
    this.database.prepare('DELETE FROM tokens WHERE id = ? AND hash IS NOT ?').run(SETTING_TOKEN_ID, hash);
    if (secret && !this.database.prepare('SELECT 1 FROM tokens WHERE hash = ?').get(hash)) {
      this.insert(SETTING_TOKEN_ID, secret, { memberId: OWNER_ID, name: 'BERTH_TOKEN', kind: 'agent' });
    }
  }

  /** The owner's first token, if there has never been one. */
  createFirst(): string | undefined {
    if (this.database.prepare("SELECT 1 FROM tokens WHERE kind = 'agent'").get()) return undefined;
    return this.create({ memberId: OWNER_ID, name: 'first', kind: 'agent' }).secret;
  }

  private insert(id: string, secret: string, { memberId, name, kind, scope = {}, expiresAt }: NewToken): void {
    this.database
      .prepare(
        'INSERT INTO tokens (id, member_id, name, kind, hash, scope, created_at, expires_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)',
      )
      .run(id, memberId, name, kind, hashSecret(secret), JSON.stringify(scope), Date.now(), expiresAt ?? null);
  }
}
