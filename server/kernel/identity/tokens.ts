import { hashSecret, newId, newSecret } from '../../lib/ids.ts';
import { MINUTE_MS } from '../../lib/time.ts';
import type { Database, Statement } from '../store/database.ts';
import { type Caller, OWNER_ID, type Role, type Scope } from './caller.ts';

/**
 * An `agent` token works on the MCP routes only, an `admin` token on the API only. A `grant` is what a member allowed an
 * OAuth client: it has no secret of its own, and the client's short-lived tokens point to it. A `login` is a person's
 * command line, allowed in the console. It works on the API only.
 */
export const TOKEN_KINDS = ['agent', 'admin', 'grant', 'login'] as const;
export type TokenKind = (typeof TOKEN_KINDS)[number];

/** The row that mirrors `BERTH_TOKEN`. */
const SETTING_TOKEN_ID = 'tok_setting';

/** The id that each name in a scope stands for. A name can be used again, so it does not say which workspace is meant. */
type WorkspaceIds = Record<string, string>;

export interface TokenRecord {
  id: string;
  name: string;
  kind: TokenKind;
  hash: Buffer;
  /** A `Scope` as JSON. */
  scope: string;
  /** `WorkspaceIds` as JSON. Null in a row that is older than the column. */
  workspaceIds: string | null;
  memberId: string;
  memberName: string;
  role: Role;
  redirectHost: string | null;
  /** The MCP URL that a grant of the built-in authorization server is for. */
  resource: string | null;
  clientId: string | null;
  createdAt: number;
  expiresAt: number | null;
  revokedAt: number | null;
  usedAt: number | null;
}

export interface NewToken {
  memberId: string;
  name: string;
  kind: TokenKind;
  scope?: Scope;
  /** Absent: the scope's names stand for the workspaces that have them now. */
  workspaceIds?: WorkspaceIds;
  expiresAt?: number | null;
  redirectHost?: string;
  resource?: string;
  clientId?: string;
}

const SELECT = `
  SELECT tokens.id, tokens.name, kind, hash, scope, members.id AS memberId, members.name AS memberName, role,
    redirect_host AS redirectHost, tokens.created_at AS createdAt, expires_at AS expiresAt, revoked_at AS revokedAt,
    used_at AS usedAt, workspace_ids AS workspaceIds, resource, client_id AS clientId
  FROM tokens JOIN members ON members.id = member_id`;

export function statusOf({ revokedAt, expiresAt }: TokenRecord): 'active' | 'expired' | 'revoked' {
  if (revokedAt !== null) return 'revoked';
  return expiresAt !== null && expiresAt <= Date.now() ? 'expired' : 'active';
}

export function workspaceIdsOf({ workspaceIds }: TokenRecord): WorkspaceIds {
  return JSON.parse(workspaceIds ?? '{}');
}

function callerOf(token: TokenRecord): Caller {
  const { id, name, memberId, memberName, role, createdAt } = token;
  const scope: Scope = JSON.parse(token.scope);
  const workspaceIds = scope.workspaces && Object.values(workspaceIdsOf(token));
  return { id, name, member: { id: memberId, name: memberName, role }, scope, workspaceIds, issuedAt: createdAt };
}

function isSameScope(a: Scope, b: Scope): boolean {
  const describe = ({ workspaces, groups, readOnly, compact }: Scope): string =>
    JSON.stringify([workspaces, groups, Boolean(readOnly), Boolean(compact)]);
  return describe(a) === describe(b);
}

export class Tokens {
  private readonly findByHash: Statement<[Buffer, TokenKind], TokenRecord>;
  private readonly findById: Statement<[string], TokenRecord>;

  constructor(private readonly database: Database) {
    this.findByHash = database.prepare(`${SELECT} WHERE hash = ? AND kind = ?`);
    this.findById = database.prepare(`${SELECT} WHERE tokens.id = ?`);
  }

  /** The lookup is by hash, so its timing tells nothing about a secret. */
  identify(secret: string, kind: Exclude<TokenKind, 'grant'>): Caller | undefined {
    return this.use(this.findByHash.get(hashSecret(secret), kind));
  }

  identifyGrant(id: string): Caller | undefined {
    return this.use(this.findById.get(id));
  }

  /** The holder of a token or grant as they are now, unless it has ended. */
  current(id: string): Caller | undefined {
    const token = this.findById.get(id);
    return token && statusOf(token) === 'active' ? callerOf(token) : undefined;
  }

  byId(id: string): TokenRecord | undefined {
    return this.findById.get(id);
  }

  /** Newest first. */
  grantsTo(clientId: string, memberId: string): TokenRecord[] {
    return this.database
      .prepare<[string, string], TokenRecord>(
        `${SELECT} WHERE client_id = ? AND member_id = ? ORDER BY tokens.rowid DESC`,
      )
      .all(clientId, memberId);
  }

  all(): TokenRecord[] {
    return this.database.prepare<[], TokenRecord>(`${SELECT} ORDER BY tokens.rowid`).all();
  }

  create(token: NewToken): { id: string; secret: string } {
    const made = { id: newId(token.kind === 'grant' ? 'grant' : 'tok'), secret: newSecret('berth') };
    this.insert(made.id, made.secret, token);
    return made;
  }

  /** A new secret under the same id, so that the holder's tasks and receipts stay its own. */
  rotate(id: string): string {
    const secret = newSecret('berth');
    this.database
      .prepare('UPDATE tokens SET hash = ?, created_at = max(?, created_at + 1), used_at = NULL WHERE id = ?')
      .run(hashSecret(secret), Date.now(), id);
    return secret;
  }

  /**
   * A name that stays in the scope keeps its workspace, so that another edit cannot widen the token unnoticed. Giving
   * the same scope again, with no other change, points its names at the workspaces that have them now.
   */
  change(id: string, name: string, scope?: Scope): void {
    const token = this.byId(id) as TokenRecord;
    const before: Scope = JSON.parse(token.scope);
    const after = scope ?? before;
    const isRenewal = scope !== undefined && name === token.name && isSameScope(before, after);
    const kept = isRenewal ? [] : (before.workspaces ?? []).filter((each) => after.workspaces?.includes(each));
    const ids = {
      ...Object.fromEntries(Object.entries(workspaceIdsOf(token)).filter(([each]) => kept.includes(each))),
      ...this.currentIds(after.workspaces?.filter((each) => !kept.includes(each))),
    };
    this.database
      .prepare('UPDATE tokens SET name = ?, scope = ?, workspace_ids = ? WHERE id = ?')
      .run(name, JSON.stringify(after), JSON.stringify(ids), id);
  }

  bind(id: string, workspaceIds: WorkspaceIds): void {
    this.database.prepare('UPDATE tokens SET workspace_ids = ? WHERE id = ?').run(JSON.stringify(workspaceIds), id);
  }

  setExpiry(id: string, expiresAt: number | null): void {
    this.database.prepare('UPDATE tokens SET expires_at = ? WHERE id = ?').run(expiresAt, id);
  }

  revoke(id: string): void {
    this.database.prepare('UPDATE tokens SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL').run(Date.now(), id);
  }

  /** Makes the stored tokens agree with `BERTH_TOKEN`. */
  adoptSetting(secret: string | undefined): void {
    // A revoked value keeps its own row for good, so that it stays revoked if it is set again.
    this.database
      .prepare('UPDATE tokens SET id = ? WHERE id = ? AND revoked_at IS NOT NULL')
      .run(newId('tok'), SETTING_TOKEN_ID);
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

  private use(token: TokenRecord | undefined): Caller | undefined {
    if (!token || statusOf(token) !== 'active') return undefined;
    if (Date.now() - (token.usedAt ?? 0) > MINUTE_MS) this.noteUse(token.id);
    return callerOf(token);
  }

  private noteUse(id: string): void {
    try {
      this.database.prepare('UPDATE tokens SET used_at = ? WHERE id = ?').run(Date.now(), id);
    } catch {
      // A failed write is ignored, so that a full disk does not lock out the agent that could clear it.
    }
  }

  /** A workspace of the configuration has no row, and its name is its id. */
  private currentIds(names: string[] = []): WorkspaceIds {
    const find = this.database
      .prepare<[string], string>("SELECT id FROM workspaces WHERE name = ? AND state IN ('creating', 'ready')")
      .pluck();
    return Object.fromEntries(names.map((name) => [name, find.get(name) ?? name]));
  }

  private insert(id: string, secret: string, token: NewToken): void {
    const absent = { expiresAt: null, redirectHost: null, resource: null, clientId: null };
    this.database
      .prepare(
        `INSERT INTO tokens (id, member_id, name, kind, hash, scope, workspace_ids, created_at, expires_at, redirect_host, resource, client_id)
         VALUES (@id, @memberId, @name, @kind, @hash, @scope, @workspaceIds, @now, @expiresAt, @redirectHost, @resource, @clientId)`,
      )
      .run({
        ...absent,
        ...token,
        id,
        hash: hashSecret(secret),
        scope: JSON.stringify(token.scope ?? {}),
        workspaceIds: JSON.stringify(token.workspaceIds ?? this.currentIds(token.scope?.workspaces)),
        now: Date.now(),
      });
  }
}
