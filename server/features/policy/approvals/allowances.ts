import { createHash } from 'node:crypto';
import { z } from 'zod';
import { type Mask, redact } from '../../../kernel/audit/summary.ts';
import type { Masking } from '../../../kernel/masking/masking.ts';
import type { Database } from '../../../kernel/store/database.ts';
import { newId } from '../../../lib/ids.ts';
import { WHOLE_SERVER } from '../policies.ts';
import type { Approvable } from './approvable.ts';
import { visible } from './preview.ts';
import type { Owned } from './record.ts';

const VARIABLES_SHOWN = 20;

export const allowanceSchema = z.object({
  id: z.string(),
  workspace: z.string().nullable(),
  member: z.string(),
  tool: z.string(),
  covers: z.string(),
  summary: z.string(),
  conditions: z
    .array(z.string())
    .optional()
    .describe('What else a call must share with it. Absent for one that an earlier version stored.'),
  allowedBy: z.string(),
  createdAt: z.string(),
});
export type Allowance = z.output<typeof allowanceSchema>;

/** What "always allow" would cover, in words. */
export function coverageOf({ tool, subjects, caller, workspace }: Approvable): string {
  let what = `every ${tool.name} call`;
  if (subjects.paths?.length) what = `${tool.name} on these paths, whatever the content,`;
  if (subjects.commands?.length) what = 'this exact command';
  return `${what} by ${caller.member.name}'s agents${workspace ? ` in ${workspace.name}` : ''}`;
}

function switchesOf({ input }: Approvable): string[] {
  return Object.keys(input).filter((name) => input[name] === true);
}

/**
 * What the fingerprint holds and the summary does not show. Input is never quoted, because it may be a password. Where
 * anything is hidden, the end of its id tells two allowances apart.
 */
function conditionsOf(call: Approvable, id: string, mask: Mask): string[] {
  const { cwd, env = {}, stdin } = call.input as { cwd?: string; env?: object; stdin?: string };
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const shown = variables.slice(0, VARIABLES_SHOWN).map((text) => redactVariable(text, mask));
  const isTyped = Boolean(call.subjects.commands?.length) && !call.input.command;
  const hidesSome = isTyped || stdin !== undefined || shown.join() !== variables.join();
  const conditions = [
    cwd && `in ${redact(cwd, mask)}`,
    ...shown,
    ...switchesOf(call),
    stdin !== undefined && `${stdin.length} characters of input`,
    hidesSome && `#${id.slice(-6)}`,
  ];
  return conditions.flatMap((text) => (text ? visible(text) : []));
}

/** Only a short, plain value is kept, because variables often hold credentials that no pattern knows. */
function redactVariable(text: string, mask: Mask): string {
  const isPlain = /^[^=]*=[\w.,:/ -]{0,16}$/.test(text) && !/^[^=]*(key|pass|pw|pin|auth|cred)/i.test(text);
  return redact(isPlain ? text : text.replace(/=.*/s, '=…'), mask);
}

/** The fingerprint includes switches such as `recursive` and `dry_run`, because they change what the call does. */
function fingerprintOf(call: Approvable): string {
  const { tool, subjects, input, caller, workspace } = call;
  const switches = switchesOf(call);
  const { commands = [], paths = [] } = subjects;
  const identity = [workspace?.id, caller.member.id, tool.name, commands, paths, switches, input.env, input.stdin];
  return createHash('sha256').update(JSON.stringify(identity)).digest('hex');
}

/** What people have chosen to always allow. An allowance answers `ask`, and never lifts `deny`. */
export class Allowances {
  constructor(
    private readonly database: Database,
    private readonly masking: Masking,
  ) {}

  covers(call: Approvable): boolean {
    return Boolean(this.database.prepare('SELECT 1 FROM allowances WHERE fingerprint = ?').get(fingerprintOf(call)));
  }

  add(call: Approvable, summary: string, allowedBy: string): void {
    const { workspace, caller, tool } = call;
    const id = newId('alw');
    const record: Allowance = {
      id,
      workspace: workspace?.name ?? null,
      member: caller.member.name,
      tool: tool.name,
      covers: coverageOf(call),
      summary,
      conditions: conditionsOf(call, id, this.masking.text),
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
