import type { ToolContext } from '../tools/tool.ts';
import type { Workspace } from '../workspaces/workspace.ts';
import type { Call } from './call.ts';

/** A tool that waits stops this much early, so that it can answer before its call becomes a task. */
const REPLY_MARGIN_MS = 1500;

/** What a tool is given of its call. */
export function contextOf(call: Call, startedAt: number, waitMs: number): ToolContext & { workspace?: Workspace } {
  const { caller, workspace, task, requirePaths, isHidden } = call;
  return {
    caller,
    workspace,
    requirePaths,
    isHidden,
    taskId: task.id,
    signal: task.signal,
    progress(message): void {
      task.progress = message;
    },
    waitLeftMs(): number {
      const elapsed = performance.now() - startedAt;
      const margin = Math.min(REPLY_MARGIN_MS, waitMs / 3);
      // Once the call is a task, the full wait is available again, because no client is waiting for the reply.
      return Math.floor(elapsed >= waitMs ? waitMs : Math.max(0, waitMs - margin - elapsed));
    },
  };
}
