import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import { newKey } from '../../kernel/access/keys.ts';
import type { Events } from '../../kernel/events.ts';
import type { Caller } from '../../kernel/identity/caller.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { hashSecret, newId } from '../../lib/ids.ts';

const LINKS_PER_TOKEN = 1000;
/** What it takes to make a link of any kind. */
const MAKING = { changes: true, group: 'files' } as const;

/** `drop` takes any number of files into a folder, and `upload` one file. */
export const LINK_KINDS = ['download', 'upload', 'drop'] as const;
export type LinkKind = (typeof LINK_KINDS)[number];

export interface LinkRecord {
  id: string;
  kind: LinkKind;
  workspaceId: string;
  callerId: string;
  path: string;
  expiresAt: number;
}

export interface LiveLink extends LinkRecord {
  caller: Caller;
  workspace: Workspace;
}

const COLUMNS = 'id, kind, workspace_id AS workspaceId, caller_id AS callerId, path, expires_at AS expiresAt';

interface Dependencies {
  database: Database;
  guard: Guard;
  events: Events;
}

/** File links. Each allows no more than the token that made it currently does. Only its hash is stored. */
export class TransferLinks {
  constructor(private readonly deps: Dependencies) {}

  create(link: Omit<LinkRecord, 'id'>): string {
    const { database } = this.deps;
    database.prepare('DELETE FROM transfer_links WHERE expires_at <= ?').run(Date.now());
    const count = database
      .prepare('SELECT count(*) FROM transfer_links WHERE caller_id = ?')
      .pluck()
      .get(link.callerId);
    if ((count as number) >= LINKS_PER_TOKEN) {
      throw new BerthError(
        'E_BUSY',
        `This token has ${LINKS_PER_TOKEN} live links. Wait for some to expire, or share a folder.`,
      );
    }
    const secret = newKey();
    database
      .prepare('INSERT INTO transfer_links VALUES (@hash, @id, @kind, @workspaceId, @callerId, @path, @expiresAt)')
      .run({ ...link, id: newId('link'), hash: hashSecret(secret) });
    return secret;
  }

  find(secret: string, ...kinds: LinkKind[]): LiveLink {
    const { database, guard } = this.deps;
    const link = database
      .prepare<[Buffer, number], LinkRecord>(`SELECT ${COLUMNS} FROM transfer_links WHERE hash = ? AND expires_at > ?`)
      .get(hashSecret(secret), Date.now());
    const access = link && kinds.includes(link.kind) && guard.onBehalfOf(link.callerId, link.workspaceId, MAKING);
    if (link && access) return { ...link, ...access };
    throw new BerthError('E_NOT_FOUND', 'This link has expired, was withdrawn, or is incomplete. Ask for a new one.');
  }

  /** Whether a transfer that is under way may go on. One that began in time may outlast its link's expiry. */
  mayContinue({ id, callerId, workspaceId, expiresAt }: LinkRecord): boolean {
    const { database, guard } = this.deps;
    const isWithdrawn =
      expiresAt > Date.now() && !database.prepare('SELECT 1 FROM transfer_links WHERE id = ?').get(id);
    return !isWithdrawn && guard.onBehalfOf(callerId, workspaceId, MAKING) !== undefined;
  }

  list(workspaceId: string): LinkRecord[] {
    return this.deps.database
      .prepare<[string, number], LinkRecord>(
        `SELECT ${COLUMNS} FROM transfer_links WHERE workspace_id = ? AND expires_at > ?`,
      )
      .all(workspaceId, Date.now());
  }

  withdraw(workspaceId: string, id: string): void {
    const { changes } = this.deps.database
      .prepare('DELETE FROM transfer_links WHERE workspace_id = ? AND id = ?')
      .run(workspaceId, id);
    if (changes === 0) throw new BerthError('E_NOT_FOUND', 'This workspace has no such link. It may have expired.');
    this.deps.events.emit('access.changed');
  }
}
