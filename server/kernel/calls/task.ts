import { newId } from '../../lib/ids.ts';
import type { ToolResult } from '../tools/tool.ts';

export type TaskStatus = 'pending_approval' | 'running' | 'done' | 'failed' | 'cancelled' | 'interrupted';

export interface TaskState {
  id: string;
  tool: string;
  workspaceId?: string;
  status: TaskStatus;
  progress?: string;
  result?: ToolResult;
}

/** One running call. Its caller only sees it as a task if the call outlasts its wait. */
export class Task implements TaskState {
  readonly id = newId('task');
  readonly startedAt = Date.now();
  status: TaskStatus = 'running';
  progress: string | undefined;
  result: ToolResult | undefined;
  private readonly cancellation = new AbortController();

  private readonly waiters = new Set<() => void>();
  /** Its caller was given its id in place of a result. */
  hasOutlastedCall = false;

  constructor(
    readonly callerId: string,
    readonly tool: string,
    readonly workspaceId?: string,
    readonly memberId?: string,
  ) {}

  get signal(): AbortSignal {
    return this.cancellation.signal;
  }

  cancel(): void {
    this.cancellation.abort();
  }

  finish(result: ToolResult): void {
    this.result = result;
    this.progress = undefined;
    // Work that finished despite a cancel counts as done, so that the agent does not repeat it.
    if (!result.isError) this.status = 'done';
    else this.status = this.signal.aborted ? 'cancelled' : 'failed';
    for (const wake of this.waiters) wake();
  }

  /** Resolves when the task ends, or after `waitMs`. */
  wait(waitMs: number): Promise<void> {
    if (this.result) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.waiters.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, waitMs);
      this.waiters.add(wake);
    });
  }
}

/** Describes a task to its agent. */
export function describeTask({ id, tool, status, progress, result }: TaskState): ToolResult {
  const data = { id, taskId: id, tool, status };
  if (result) {
    const text = `Task ${id} (${tool}): ${status}\n${result.text}`;
    return { text, data: { ...data, result: result.data }, images: result.images };
  }
  const message =
    {
      pending_approval: `${tool} waits for a person's approval, and runs once it has it. task_result with id "${id}" collects the result.`,
      interrupted: `The server stopped during ${tool}, which may or may not have taken effect. It is not run again; check before repeating it.`,
    }[status as string] ?? `${tool} is still running. task_result with id "${id}" waits for it; task_cancel stops it.`;
  return {
    text: [`Task ${id}: ${status}`, message, progress].filter(Boolean).join('\n'),
    data: { ...data, message, progress },
  };
}
