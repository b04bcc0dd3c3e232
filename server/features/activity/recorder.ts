import { type ProcessState, processState } from '../../../sandbox-image/protocol/processes.ts';
import { defaultWorkspaceName, type Guard } from '../../kernel/access/guard.ts';
import { describePause } from '../../kernel/access/pauses.ts';
import type { Call, RefusedCall } from '../../kernel/calls/call.ts';
import type { Catalog } from '../../kernel/calls/catalog.ts';
import type { Events } from '../../kernel/events.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { ToolInput, ToolResult } from '../../kernel/tools/tool.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { newId } from '../../lib/ids.ts';
import type { Feeds } from './feed.ts';
import { excerpt, shownInput } from './shown.ts';

const REFUSALS: unknown[] = ['E_DENIED', 'E_DISABLED'];

interface Dependencies {
  masking: Masking;
  workspaces: Workspaces;
  guard: Guard;
  catalog: Catalog;
  events: Events;
}

/** A command that goes on belongs to the call that started it, and not to one that only looked at it. */
function processOf({ subjects }: Call, { data }: ToolResult): ProcessState | undefined {
  const state = 'pid' in data ? processState.safeParse(data).data : undefined;
  return state?.status === 'running' && !subjects.commands?.length ? undefined : state;
}

/** Puts each call into the feed of the workspace that it runs in, or is about. */
export function recordCalls({ masking, workspaces, guard, catalog, events }: Dependencies, feeds: Feeds): void {
  function record(call: Call, result?: ToolResult, durationMs?: number): void {
    const { task, caller, tool, input, place } = call;
    if (!place) return;
    const pause = guard.pauseOf(place);
    feeds.of(place.id).record({
      id: task.id,
      startedAt: new Date(task.startedAt).toISOString(),
      member: caller.member.name,
      client: caller.name,
      tool: tool.name,
      status: task.status,
      progress: task.progress,
      paused: (pause && task.progress === describePause(pause)) || undefined,
      refused: (result?.isError && REFUSALS.includes(result.data.code)) || undefined,
      noteworthy: tool.noteworthy,
      input: shownInput(input, masking.text),
      result: result && excerpt(result.text, masking.text),
      exitCode: typeof result?.data.exitCode === 'number' ? result.data.exitCode : undefined,
      process: result && processOf(call, result),
      durationMs: durationMs && Math.round(durationMs * 10) / 10,
    });
  }

  /** The workspace that a call was meant for, if its member sees it: nobody writes into another's feed. */
  function aimOf({ caller, name }: RefusedCall, input: ToolInput): Workspace | undefined {
    const tool = catalog.named(name)?.tool;
    const isInWorkspace = tool?.usesWorkspace ?? true;
    const aim: unknown = isInWorkspace ? input.workspace || defaultWorkspaceName(caller) : tool?.about?.(input, caller);
    const workspace = typeof aim === 'string' ? workspaces.named(aim.trim().toLowerCase()) : undefined;
    return workspace && guard.isVisibleTo(caller.member, workspace) ? workspace : undefined;
  }

  function recordRefusal(call: RefusedCall, result: ToolResult): void {
    const { caller, name, arguments: given } = call;
    const input = (typeof given === 'object' && given !== null && !Array.isArray(given) ? given : {}) as ToolInput;
    const workspace = aimOf(call, input);
    if (!workspace) return;
    feeds.of(workspace.id).record({
      id: newId('refused'),
      startedAt: new Date().toISOString(),
      member: caller.member.name,
      client: caller.name,
      tool: name.slice(0, 100),
      status: 'failed',
      refused: true,
      input: shownInput(input, masking.text),
      result: excerpt(result.text, masking.text),
    });
  }

  events.on('call.started', record).on('call.updated', record).on('call.finished', record);
  events.on('call.refused', recordRefusal);
}
