import { z } from 'zod';
import type { Guard } from '../../../kernel/access/guard.ts';
import type { Member } from '../../../kernel/identity/caller.ts';
import type { Database } from '../../../kernel/store/database.ts';
import type { Workspaces } from '../../../kernel/workspaces/workspaces.ts';
import { WHOLE_SERVER } from '../policies.ts';
import { previewSchema } from './preview.ts';

export const approvalSchema = z.object({
  id: z.string(),
  /** `withdrawn`: the call was cancelled, its token revoked, or the server stopped. */
  status: z.enum(['pending', 'allowed', 'refused', 'expired', 'withdrawn']),
  taskId: z.string(),
  workspace: z.string().nullable(),
  member: z.string(),
  client: z.string(),
  tool: z.string(),
  summary: z.string(),
  why: z.string(),
  alwaysCovers: z.string(),
  url: z.string(),
  createdAt: z.string(),
  expiresAt: z.string(),
  decidedBy: z.string().optional(),
  decidedAt: z.string().optional(),
  reason: z.string().optional(),
});
export type Approval = z.output<typeof approvalSchema>;

/** The input is present only while the call waits, and is never stored. */
export const approvalDetailSchema = approvalSchema.extend({
  input: z.record(z.string(), z.unknown()).optional(),
  preview: previewSchema.optional(),
});
export type ApprovalDetail = z.output<typeof approvalDetailSchema>;

/** A record with the workspace and member that it is about. */
export interface Owned<Value> {
  workspaceId: string;
  memberId: string;
  record: Value;
}

/** Whether a member may see a record. One with no workspace is visible only to its own member and to owners. */
export function concerns(
  { workspaces, guard }: { workspaces: Workspaces; guard: Guard },
  member: Member,
  { workspaceId, memberId }: Owned<unknown>,
): boolean {
  if (member.role === 'owner') return true;
  if (workspaceId === WHOLE_SERVER) return memberId === member.id;
  const workspace = workspaces.byId(workspaceId);
  return workspace !== undefined && guard.isVisibleTo(member, workspace);
}

const KEPT = 500;
const COLUMNS = 'workspace_id AS workspaceId, member_id AS memberId, record';

/** Finished approvals. Each is first stored as withdrawn, so that the record is correct after a crash. */
export class ApprovalHistory {
  constructor(private readonly database: Database) {}

  save({ workspaceId, memberId, record }: Owned<Approval>): void {
    const stored = { ...record, status: record.status === 'pending' ? 'withdrawn' : record.status };
    this.database.transaction(() => {
      this.database
        .prepare('INSERT OR REPLACE INTO approvals VALUES (?, ?, ?, ?)')
        .run(record.id, workspaceId, memberId, JSON.stringify(stored));
      this.database
        .prepare(
          'DELETE FROM approvals WHERE rowid IN (SELECT rowid FROM approvals ORDER BY rowid DESC LIMIT -1 OFFSET ?)',
        )
        .run(KEPT);
    })();
  }

  find(id: string): Owned<Approval> | undefined {
    const row = this.database.prepare<[string], Owned<string>>(`SELECT ${COLUMNS} FROM approvals WHERE id = ?`).get(id);
    return row && { ...row, record: JSON.parse(row.record) };
  }

  newestFirst(): Owned<Approval>[] {
    return this.database
      .prepare<[], Owned<string>>(`SELECT ${COLUMNS} FROM approvals ORDER BY rowid DESC`)
      .all()
      .map((row) => ({ ...row, record: JSON.parse(row.record) }));
  }
}
