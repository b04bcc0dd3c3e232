import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { type Member, OWNER_ID } from '../../../kernel/identity/caller.ts';
import type { Members } from '../../../kernel/identity/members.ts';
import type { Database } from '../../../kernel/store/database.ts';
import type { Vault } from '../../../kernel/store/vault.ts';
import type { NotionSettings } from '../settings.ts';

const DEFAULT_NAME = 'default';
const MAX_PER_MEMBER = 20;

export interface Connection {
  memberId: string;
  memberName: string;
  name: string;
  /** Whether the connection comes from `NOTION_TOKEN`. */
  configured: boolean;
  /** Absent if it no longer decrypts. */
  token?: string;
  rootPageId?: string;
  workspaceName?: string;
  sharedWith: { id: string; name: string }[];
}

interface Row {
  member_id: string;
  name: string;
  sealed_token: Buffer;
  root_page_id: string | null;
  workspace_name: string | null;
}

const purposeOf = (memberId: string, name: string): string => `notion:${memberId}:${name}`;

interface Dependencies {
  settings: NotionSettings;
  database: Database;
  vault: Vault;
  members: Members;
}

/** What a member calls a connection: their own by its name, another's as `ada/default`. */
export function labelFor(member: Member, { memberId, memberName, name }: Connection): string {
  return memberId === member.id ? name : `${memberName}/${name}`;
}

export function mayUse(member: Member, { memberId, sharedWith }: Connection): boolean {
  return memberId === member.id || sharedWith.some(({ id }) => id === member.id);
}

export class Connections {
  constructor(private readonly deps: Dependencies) {}

  all(): Connection[] {
    return this.deps.members.all().flatMap((member) => this.of(member));
  }

  of(member: Pick<Member, 'id' | 'name'>): Connection[] {
    const { database, settings } = this.deps;
    const shares = database.prepare<[string, string], Member>(
      'SELECT id, members.name FROM notion_shares s JOIN members ON id = shared_with WHERE member_id = ? AND s.name = ? ORDER BY 2',
    );
    const named = (name: string): Omit<Connection, 'configured'> => ({
      memberId: member.id,
      memberName: member.name,
      name,
      sharedWith: shares.all(member.id, name),
    });
    const stored = database
      .prepare<[string], Row>('SELECT * FROM notion_connections WHERE member_id = ? ORDER BY name')
      .all(member.id)
      .map((row) => ({
        ...named(row.name),
        configured: false,
        token: this.tokenOf(row),
        rootPageId: row.root_page_id ?? undefined,
        workspaceName: row.workspace_name ?? undefined,
      }));
    const { NOTION_TOKEN: token, NOTION_ROOT_PAGE_ID: rootPageId } = settings;
    if (member.id !== OWNER_ID || !token) return stored;
    const others = stored.filter(({ name }) => name !== DEFAULT_NAME);
    return [{ ...named(DEFAULT_NAME), configured: true, token, rootPageId }, ...others];
  }

  get(member: Member, name: string): Connection {
    const connection = this.of(member).find((each) => each.name === name);
    if (connection) return connection;
    throw new BerthError(
      'E_NOT_FOUND',
      `${member.name} has no Notion connection "${name}". See \`berth notion list\`.`,
    );
  }

  /** The connections that a member may use, their own first. */
  usableBy(member: Member): Connection[] {
    const sharers = this.deps.database
      .prepare<[string], Member>(
        'SELECT DISTINCT id, members.name FROM notion_shares JOIN members ON id = member_id WHERE shared_with = ?',
      )
      .all(member.id);
    return [member, ...sharers].flatMap((each) => this.of(each)).filter((each) => mayUse(member, each));
  }

  /** With no name: the member's `default`, else their only one, else the only one shared with them. */
  choose(member: Member, typed: string | undefined): Connection {
    const usable = this.usableBy(member);
    const wanted = typed?.trim().toLowerCase();
    const own = usable.filter(({ memberId }) => memberId === member.id);
    const candidates = own.length > 0 ? own : usable;
    const named = usable.find((each) => labelFor(member, each).toLowerCase() === (wanted || DEFAULT_NAME));
    const chosen = named ?? (!wanted && candidates.length === 1 ? candidates[0] : undefined);
    if (chosen) return chosen;
    const choices = usable.map((each) => labelFor(member, each)).join(', ') || 'none';
    throw wanted
      ? new BerthError('E_NOT_FOUND', `There is no Notion connection "${wanted}" for this token. It has: ${choices}.`)
      : new BerthError('E_INVALID_ARGUMENT', `"connection" has to name the Notion connection to use: ${choices}.`);
  }

  /** Throws unless `set` may be called with this name. */
  requireRoom(member: Member, name: string): void {
    const own = this.of(member);
    const replaced = own.find((each) => each.name === name);
    if (replaced) refuseConfigured(replaced);
    if (replaced || own.length < MAX_PER_MEMBER) return;
    throw new BerthError('E_TOO_LARGE', `A member may have ${MAX_PER_MEMBER} Notion connections. Remove one first.`);
  }

  set(member: Member, name: string, fields: { token: string; rootPageId?: string; workspaceName?: string }): void {
    const { database, vault } = this.deps;
    const sealed = vault.seal(purposeOf(member.id, name), fields.token);
    // A new connection starts unshared, so that it cannot inherit the shares of a NOTION_TOKEN that has since been
    // unset.
    if (!this.of(member).some((each) => each.name === name)) this.endShares(member.id, name);
    database
      .prepare('INSERT OR REPLACE INTO notion_connections VALUES (?, ?, ?, ?, ?)')
      .run(member.id, name, sealed, fields.rootPageId ?? null, fields.workspaceName ?? null);
  }

  remove(connection: Connection): void {
    refuseConfigured(connection);
    const { memberId, name } = connection;
    this.endShares(memberId, name);
    this.deps.database.prepare('DELETE FROM notion_connections WHERE member_id = ? AND name = ?').run(memberId, name);
  }

  share({ memberId, name }: Connection, receiver: Member): void {
    if (receiver.id === memberId) return;
    this.deps.database.prepare('INSERT OR IGNORE INTO notion_shares VALUES (?, ?, ?)').run(memberId, name, receiver.id);
  }

  unshare({ memberId, name }: Connection, receiver: Member): void {
    this.deps.database
      .prepare('DELETE FROM notion_shares WHERE member_id = ? AND name = ? AND shared_with = ?')
      .run(memberId, name, receiver.id);
  }

  private endShares(memberId: string, name: string): void {
    this.deps.database.prepare('DELETE FROM notion_shares WHERE member_id = ? AND name = ?').run(memberId, name);
  }

  private tokenOf({ member_id, name, sealed_token }: Row): string | undefined {
    try {
      return this.deps.vault.open(purposeOf(member_id, name), sealed_token);
    } catch {
      return undefined;
    }
  }
}

function refuseConfigured({ configured }: Connection): void {
  if (!configured) return;
  throw new BerthError(
    'E_CONFLICT',
    `The connection "${DEFAULT_NAME}" is NOTION_TOKEN. Change that setting and restart, or use another name.`,
  );
}
