import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { Call } from '../../../kernel/calls/call.ts';
import type { Database } from '../../../kernel/store/database.ts';
import { newId } from '../../../lib/ids.ts';
import { WHOLE_SERVER } from '../policies.ts';
import type { Owned } from './record.ts';

export const allowanceSchema = z.object({
  id: z.string(),
  workspace: z.string().nullable(),
  member: z.string(),
  tool: z.string(),
  covers: z.string(),
  summary: z.string(),
  allowedBy: z.string(),
  createdAt: z.string(),
});
export type Allowance = z.output<typeof allowanceSchema>;

/** What "always allow" would cover, in words. */
export function coverageOf({ tool, subjects, caller, workspace }: Call): string {
  let what = `every ${tool.name} call`;
  if (subjects.paths?.length) what = `${tool.name} on these paths, whatever the content,`;
  if (subjects.commands?.length) what = 'this exact command';
  return `${what} by ${caller.member.name}'s agents${workspace ? ` in ${workspace.name}` : ''}`;
}

/** The fingerprint includes switches such as `recursive` and `dry_run`, because they change what the call does. */
function fingerprintOf({ tool, subjects, input, caller, workspace }: Call): string {
  const switches = Object.keys(input).filter((name) => input[name] === true);
  const { commands = [], paths = [] } = subjects;
  const identity = [workspace?.id, caller.member.id, tool.name, commands, paths, switches, input.env, input.stdin];
  return createHash('sha256').update(JSON.stringify(identity)).digest('hex');
}

/** What people have chosen to always allow. An allowance answers `ask`, and never lifts `deny`. */
export class Allowances {
  constructor(private readonly database: Database) {}

  covers(call: Call): boolean {
    return Boolean(this.database.prepare('SELECT 1 FROM allowances WHERE fingerprint = ?').get(fingerprintOf(call)));
  }

  add(call: Call, summary: string, allowedBy: string): void {
    const { workspace, caller, tool } = call;
    const record: Allowance = {
      id: newId('alw'),
      workspace: workspace?.name ?? null,
      member: caller.member.name,
      tool: tool.name,
      covers: coverageOf(call),
      summary,
      allowedBy,
      createdAt: new Date().toISOString(),
    };
    this.database
      .prepare('INSERT OR IGNORE INTO allowances VALUES (?, ?, ?, ?, ?)')
      .run(record.id, workspace?.id ?? WHOLE_SERVER, caller.member.id, fingerprintOf(call), JSON.stringify(record));
  }

  all(): Owned<Allowance>[] {
    return this.database
      .prepare<[], Owned<string>>('SELECT workspace_id AS workspaceId, member_id AS memberId, record FROM allowances')
      .all()
      .map((row) => ({ ...row, record: JSON.parse(row.record) }));
  }

  remove(id: string): void {
    this.database.prepare('DELETE FROM allowances WHERE id = ?').run(id);
  }

  forget(workspaceId: string): void {
    this.database.prepare('DELETE FROM allowances WHERE workspace_id = ?').run(workspaceId);
  }
}
