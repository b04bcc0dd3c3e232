import { z } from 'zod';
import { type Mask, redactPatterns } from '../../kernel/audit/summary.ts';
import type { Call } from '../../kernel/calls/call.ts';
import { Changes } from '../../kernel/http/long-poll.ts';
import type { ToolResult } from '../../kernel/tools/tool.ts';

export const activitySchema = z.object({
  /** A call is sent again, with the same id, each time that its status changes. */
  id: z.string(),
  startedAt: z.string(),
  member: z.string(),
  client: z.string(),
  tool: z.string(),
  status: z.enum(['pending_approval', 'running', 'done', 'failed', 'cancelled', 'interrupted']),
  /** Why it waits, if it does. */
  progress: z.string().optional(),
  input: z.record(z.string(), z.unknown()),
  /** The text that the agent got. */
  result: z.string().optional(),
  /** The exit code of a command that has ended. The call is `done` even if the command failed. */
  exitCode: z.number().optional(),
  durationMs: z.number().optional(),
});
export type Activity = z.output<typeof activitySchema>;

const MAX_CALLS = 200;
const MAX_CHARACTERS = 1024 * 1024;
const EXCERPT_HALF = 2000;
/**
 * This much text past an excerpt is masked with it and then dropped, so that a secret across the cut is still found.
 */
const EXCERPT_MARGIN = 16 * 1024;
/** The feed shows these arguments, because a person who watches wants them. The audit log keeps only their size. */
const SHOWN_CONTENT = ['content', 'patch', 'script'];
const SHOWN_EDITS = 10;

/** One workspace's recent calls, in memory. The lasting record is the audit log. */
export class Feed {
  readonly changes = new Changes();
  /**
   * Calls are kept as JSON, which has a known size and retains no part of a large result. The latest change is last.
   */
  private readonly calls = new Map<string, { cursor: number; json: string }>();
  private characters = 0;

  constructor(private readonly mask: Mask) {}

  record({ task, caller, tool, input, inputSummary }: Call, result?: ToolResult, durationMs?: number): void {
    const shown = { ...(inputSummary as object) } as Activity['input'];
    for (const name of SHOWN_CONTENT) if (typeof input[name] === 'string') shown[name] = this.excerpt(input[name]);
    if (Array.isArray(input.edits)) shown.edits = this.firstEdits(input.edits);
    const json = JSON.stringify({
      id: task.id,
      startedAt: task.startedAt,
      member: caller.member.name,
      client: caller.name,
      tool: tool.name,
      status: task.status,
      progress: task.progress,
      input: shown,
      result: result && this.excerpt(result.text),
      exitCode: typeof result?.data.exitCode === 'number' ? result.data.exitCode : undefined,
      durationMs: durationMs && Math.round(durationMs * 10) / 10,
    });
    this.drop(task.id);
    this.calls.set(task.id, { cursor: this.changes.advance(), json });
    this.characters += json.length;
    for (const oldest of this.calls.keys()) {
      if (this.calls.size <= MAX_CALLS && this.characters <= MAX_CHARACTERS) break;
      this.drop(oldest);
    }
  }

  /**
   * The calls that changed after `cursor`. Credential patterns are redacted here, on reading, so that calls are not
   * slowed.
   */
  since(cursor = 0): Activity[] {
    const from = cursor > this.changes.cursor ? 0 : cursor;
    return [...this.calls.values()]
      .filter((entry) => entry.cursor > from)
      .map(({ json }) => JSON.parse(json, (_key, value) => (typeof value === 'string' ? redactPatterns(value) : value)))
      .map((call) => ({ ...call, startedAt: new Date(call.startedAt).toISOString() }));
  }

  private drop(id: string): void {
    this.characters -= this.calls.get(id)?.json.length ?? 0;
    this.calls.delete(id);
  }

  private firstEdits(edits: { old_string: string; new_string: string }[]): unknown[] {
    const shown = edits.slice(0, SHOWN_EDITS).map((edit) => ({
      ...edit,
      old_string: this.excerpt(edit.old_string),
      new_string: this.excerpt(edit.new_string),
    }));
    return edits.length > SHOWN_EDITS ? [...shown, `[${edits.length - SHOWN_EDITS} more]`] : shown;
  }

  private excerpt(text: string): string {
    if (text.length <= 2 * EXCERPT_HALF) return this.mask(text);
    const head = this.mask(text.slice(0, EXCERPT_HALF + EXCERPT_MARGIN)).slice(0, EXCERPT_HALF);
    const tail = this.mask(text.slice(-EXCERPT_HALF - EXCERPT_MARGIN)).slice(-EXCERPT_HALF);
    return `${head}\n[… ${text.length - 2 * EXCERPT_HALF} characters …]\n${tail}`;
  }
}

/** Every workspace's feed. */
export class Feeds {
  private readonly byWorkspace = new Map<string, Feed>();

  constructor(private readonly mask: Mask) {}

  of(workspaceId: string): Feed {
    const feed = this.byWorkspace.get(workspaceId) ?? new Feed(this.mask);
    this.byWorkspace.set(workspaceId, feed);
    return feed;
  }

  readonly record = (call: Call, result?: ToolResult, durationMs?: number): void => {
    if (call.workspace) this.of(call.workspace.id).record(call, result, durationMs);
  };

  forget(workspaceId: string): void {
    this.byWorkspace.delete(workspaceId);
  }
}
