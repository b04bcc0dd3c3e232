import type { Caller } from '../identity/caller.ts';
import type { ToolContext } from '../tools/tool.ts';
import type { Workspace } from '../workspaces/workspace.ts';
import type { Call } from './call.ts';
import type { Task } from './task.ts';

/** Leaves a tool that waits the time to answer before its call would become a task. */
const REPLY_MARGIN_MS = 1500;

/** What a tool is given of its call. A class, since V8 is slow to make an object literal that has a getter. */
export class CallContext implements ToolContext {
  readonly caller: Caller;
  readonly workspace: Workspace | undefined;
  readonly taskId: string;
  readonly requirePaths: ToolContext['requirePaths'];
  private readonly task: Task;

  constructor(
    call: Call,
    private readonly startedAt: number,
    private readonly waitMs: number,
  ) {
    this.caller = call.caller;
    this.workspace = call.workspace;
    this.taskId = call.task.id;
    this.requirePaths = call.requirePaths;
    this.task = call.task;
  }

  /** Costly to make, and most tools never ask for it. */
  get signal(): AbortSignal {
    return this.task.signal;
  }

  readonly onCancel = (listener: () => void): (() => void) => this.task.onCancel(listener);

  readonly progress = (message: string): void => {
    this.task.progress = message;
  };

  readonly waitLeftMs = (): number => {
    const elapsed = performance.now() - this.startedAt;
    const margin = Math.min(REPLY_MARGIN_MS, this.waitMs / 3);
    // Once the call is a task, nobody is held up by it.
    return Math.floor(elapsed >= this.waitMs ? this.waitMs : Math.max(0, this.waitMs - margin - elapsed));
  };
}
