import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';

import type { Member, Role } from '../../../kernel/identity/caller.ts';
import type { Database, Statement } from '../../../kernel/store/database.ts';
import type { Vault } from '../../../kernel/store/vault.ts';
import { newId } from '../../../lib/ids.ts';
import { type Connection, type ConnectionSettings, labelOf } from './connection.ts';

const MAX_PER_MEMBER = 20;

interface Dependencies {
  database: Database;
  vault: Vault;
}

interface Row {
  id: string;
  name: string;
  record: string;
  memberId: string;
  memberName: string;
  role: Role;
  shares: string;
  loans: string;
}

const SELECT = `
  SELECT c.id, c.name, record, m.id AS memberId, m.name AS memberName, role,
    (SELECT json_group_array(json_object('id', o.id, 'name', o.name) ORDER BY o.name)
      FROM git_shares s JOIN members o ON o.id = s.member_id WHERE connection_id = c.id) AS shares,
    (SELECT json_group_array(workspace_id) FROM git_loans WHERE connection_id = c.id) AS loans
  FROM git_connections c JOIN members m ON m.id = c.member_id ORDER BY c.rowid`;

/** The stored connections. A token is decrypted only for the request that needs it. */
export class Connections {
  private readonly select: Statement<[], Row>;

  constructor(private readonly deps: Dependencies) {
    this.select = deps.database.prepare(SELECT);
  }

  /** Oldest first. */
  all(): Connection[] {
    return this.select.all().map(({ id, name, record, memberId, memberName, role, shares, loans }) => ({
      ...(JSON.parse(record) as ConnectionSettings),
      id,
      name,
      holder: { id: memberId, name: memberName, role },
      sharedWith: JSON.parse(shares),
      lentTo: JSON.parse(loans),
    }));
  }

  find(member: Member, name: string): Connection | undefined {
    return this.all().find((each) => each.holder.id === member.id && each.name === name);
  }

  get(member: Member, name: string): Connection {
    const connection = this.find(member, name);
    if (connection) return connection;
    throw new BerthError('E_NOT_FOUND', `${member.name} has no git connection "${name}". See \`berth git list\`.`);
  }

  tokenOf(connection: Connection): string {
    const { database, vault } = this.deps;
    const sealed = database.prepare('SELECT sealed_token FROM git_connections WHERE id = ?').pluck().get(connection.id);
    try {
      return vault.open(`git:${connection.id}`, sealed as Buffer);
    } catch {
      throw new BerthError(
        'E_DENIED',
        `The token of ${labelOf(connection)} cannot be read any more. \`berth git add ${connection.url}\` stores it again.`,
      );
    }
  }

  /** Replacing a connection keeps its shares and loans. */
  set(member: Member, name: string, settings: ConnectionSettings, token: string): void {
    const earlier = this.find(member, name);
    if (!earlier && this.all().filter(({ holder }) => holder.id === member.id).length >= MAX_PER_MEMBER)
      throw new BerthError('E_TOO_LARGE', `A member may have ${MAX_PER_MEMBER} git connections. Remove one first.`);
    const id = earlier?.id ?? newId('git');
    const { kind, url, account, repositories, readOnly } = settings;
    this.change(
      `INSERT INTO git_connections VALUES (?, ?, ?, ?, ?)
        ON CONFLICT (id) DO UPDATE SET sealed_token = excluded.sealed_token, record = excluded.record`,
      id,
      member.id,
      name,
      this.deps.vault.seal(`git:${id}`, token),
      JSON.stringify({ kind, url, account, repositories, readOnly }),
    );
  }

  remove({ id }: Connection): void {
    this.change('DELETE FROM git_connections WHERE id = ?', id);
  }

  share({ id }: Connection, member: Member): void {
    this.change('INSERT OR IGNORE INTO git_shares VALUES (?, ?)', id, member.id);
  }

  unshare({ id }: Connection, member: Member): void {
    this.change('DELETE FROM git_shares WHERE connection_id = ? AND member_id = ?', id, member.id);
  }

  lend({ id }: Connection, workspaceId: string): void {
    this.change('INSERT OR IGNORE INTO git_loans VALUES (?, ?)', id, workspaceId);
  }

  withdraw({ id }: Connection, workspaceId: string): void {
    this.change('DELETE FROM git_loans WHERE connection_id = ? AND workspace_id = ?', id, workspaceId);
  }

  forget(workspaceId: string): void {
    this.deps.database.prepare('DELETE FROM git_loans WHERE workspace_id = ?').run(workspaceId);
  }

  private change(sql: string, ...values: unknown[]): void {
    this.deps.database.prepare(sql).run(...values);
  }
}
