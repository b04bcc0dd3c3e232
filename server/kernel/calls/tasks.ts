import type { Logger } from 'pino';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Database } from '../store/database.ts';
import type { ToolResult } from '../tools/tool.ts';
import { errorResult } from './call.ts';
import { Task, type TaskState, type TaskStatus } from './task.ts';

const KEPT_MS = 7 * 24 * 3600_000;
const KEPT_PER_CALLER = 1000;
const KEPT_BYTES_PER_CALLER = 64 * 1024 * 1024;
const LARGEST_KEPT_RESULT = 8 * 1024 * 1024;
const RUNNING_PER_CALLER = 256;
const KEPT_IN_MEMORY = 32;

export interface Receipt {
  requestId: string;
  inputHash: string;
}

interface TaskOptions {
  isCounted?: boolean;
  workspaceId?: string;
  memberId?: string;
}

interface Row {
  id: string;
  tool: string;
  status: TaskStatus | 'held';
  input_hash: string;
  workspace_id: string | null;
  result: string | null;
}

/** Running calls, and the stored outcome of those that have a `request_id` or outlasted their wait. */
export class Tasks {
  private readonly running = new Map<string, Map<string, Task>>();
  private readonly stored = new WeakSet<Task>();
  private readonly repeatable = new WeakSet<Task>();
  /** The latest tasks that could not be stored because the disk was full, by id. */
  private readonly unstored = new Map<string, Task>();

  constructor(
    private readonly database: Database,
    private readonly log: Logger,
  ) {
    const message = 'The server stopped while this call waited for a person. It did not run, and can be made again.';
    database
      .prepare("UPDATE tasks SET status = 'interrupted', result = ? WHERE status = 'held'")
      .run(JSON.stringify(errorResult({ code: 'E_CONFLICT', message })));
    database.prepare("UPDATE tasks SET status = 'interrupted' WHERE status = 'running'").run();
    database.prepare('DELETE FROM tasks WHERE created_at < ?').run(Date.now() - KEPT_MS);
  }

  /** The receipt is stored before the call runs, so that no crash can make it run twice. A call that is not counted runs past the limit, so that a token can always end its tasks. */
  begin(
    callerId: string,
    tool: string,
    receipt?: Receipt,
    { isCounted = true, workspaceId, memberId }: TaskOptions = {},
  ): Task {
    const ofCaller = this.running.get(callerId) ?? new Map<string, Task>();
    if (ofCaller.size >= RUNNING_PER_CALLER && isCounted) {
      throw new BerthError(
        'E_BUSY',
        `This token has ${RUNNING_PER_CALLER} calls running. Wait for some, or end them with task_cancel.`,
      );
    }
    const task = new Task(callerId, tool, workspaceId, memberId);
    if (receipt) this.store(task, receipt);
    this.running.set(callerId, ofCaller.set(task.id, task));
    return task;
  }

  /** Stores a call that outlasted its wait. It never throws, because the call goes on even if it cannot be stored. */
  keep(task: Task): void {
    task.hasOutlastedCall = true;
    try {
      this.store(task);
    } catch (error) {
      this.keepInMemory(task, error);
    }
  }

  store(task: Task, receipt?: Receipt): void {
    if (this.stored.has(task)) return;
    this.database.transaction(() => {
      this.database
        .prepare(
          "INSERT INTO tasks (id, caller_id, request_id, input_hash, tool, workspace_id, member_id, status, created_at) VALUES (?, ?, ?, ?, ?, ?, ?, 'running', ?)",
        )
        .run(
          task.id,
          task.callerId,
          receipt?.requestId ?? null,
          receipt?.inputHash ?? null,
          task.tool,
          task.workspaceId ?? null,
          task.memberId ?? null,
          Date.now(),
        );
      this.prune(task.callerId);
    })();
    this.stored.add(task);
  }

  /** Records that the call has not begun while `wait` lasts, so that after a crash its agent can be told so. */
  async hold(task: Task, wait: () => Promise<void>): Promise<void> {
    const setStatus = this.database.prepare('UPDATE tasks SET status = ? WHERE id = ?');
    this.store(task);
    setStatus.run('held', task.id);
    await wait();
    setStatus.run('running', task.id);
  }

  isStored(task: Task): boolean {
    return this.stored.has(task);
  }

  /** A task that may be repeated gives its `request_id` back. */
  finish(task: Task, result: ToolResult, { mayBeRepeated }: { mayBeRepeated?: boolean } = {}): void {
    task.finish(result);
    if (mayBeRepeated) this.repeatable.add(task);
    const ofCaller = this.running.get(task.callerId);
    ofCaller?.delete(task.id);
    if (ofCaller?.size === 0) this.running.delete(task.callerId);
    if (!this.stored.has(task)) return;
    try {
      const json = storable(result);
      this.database
        .prepare('UPDATE tasks SET status = ?, result = ?, result_bytes = ? WHERE id = ?')
        .run(task.status, json, json.length, task.id);
      if (mayBeRepeated) this.releaseReceipt(task);
    } catch (error) {
      this.keepInMemory(task, error);
    }
  }

  /** Another token's task gets the same error as one that does not exist. */
  find(callerId: string, id: string): TaskState {
    const task = this.running.get(callerId)?.get(id) ?? this.unstored.get(id);
    if (task?.callerId === callerId) return task;
    const row = this.database
      .prepare<[string, string], Row>('SELECT * FROM tasks WHERE id = ? AND caller_id = ?')
      .get(id, callerId);
    if (!row) {
      throw new BerthError(
        'E_NOT_FOUND',
        `This token has no task "${id.slice(0, 60)}". Tasks are kept for 7 days; a process id is for read_process_output.`,
      );
    }
    const status = row.status === 'running' || row.status === 'held' ? 'interrupted' : row.status;
    const result = row.result ? JSON.parse(row.result) : undefined;
    return { id, tool: row.tool, workspaceId: row.workspace_id ?? undefined, status, result };
  }

  /** The id of the token with which a member made a task, if it is theirs. */
  callerOf(memberId: string, id: string): string | undefined {
    const task = this.unstored.get(id);
    if (task?.memberId === memberId) return task.callerId;
    return this.database
      .prepare<[string, string], string>('SELECT caller_id FROM tasks WHERE id = ? AND member_id = ?')
      .pluck()
      .get(id, memberId);
  }

  /** A member's calls in a workspace that have become tasks and have not ended. */
  runningIn(workspaceId: string, memberId: string): Task[] {
    return [...this.running.values()]
      .flatMap((ofCaller) => [...ofCaller.values()])
      .filter((task) => task.workspaceId === workspaceId && task.memberId === memberId && task.hasOutlastedCall);
  }

  /** The earlier call with this `request_id`, if there was one. */
  findByReceipt(callerId: string, { requestId, inputHash }: Receipt): TaskState | undefined {
    const row = this.database
      .prepare<[string, string], Row>('SELECT id, tool, input_hash FROM tasks WHERE caller_id = ? AND request_id = ?')
      .get(callerId, requestId);
    const unstored = row && this.unstored.get(row.id);
    if (unstored && this.repeatable.has(unstored)) return void this.releaseReceipt(unstored);
    if (row && row.input_hash !== inputHash) {
      throw new BerthError(
        'E_CONFLICT',
        `request_id "${requestId}" was used for a ${row.tool} call with other input. Use a new id for a new call.`,
      );
    }
    return row && this.find(callerId, row.id);
  }

  private releaseReceipt({ id }: Task): void {
    this.database.prepare('UPDATE tasks SET request_id = NULL WHERE id = ?').run(id);
  }

  private keepInMemory(task: Task, cause: unknown): void {
    this.log.error({ err: cause }, 'A task could not be stored, and is only kept in memory for a while');
    this.unstored.set(task.id, task);
    for (const id of [...this.unstored.keys()].slice(0, -KEPT_IN_MEMORY)) this.unstored.delete(id);
  }

  private prune(callerId: string): void {
    this.database
      .prepare(`
        DELETE FROM tasks WHERE status NOT IN ('running', 'held') AND rowid IN (
          SELECT rowid FROM (
            SELECT rowid, created_at, count(*) OVER newer AS place, sum(result_bytes) OVER newer AS bytes
            FROM tasks WHERE caller_id = ? WINDOW newer AS (ORDER BY created_at DESC ROWS UNBOUNDED PRECEDING)
          ) WHERE place > ? OR bytes > ? OR created_at < ?)`)
      .run(callerId, KEPT_PER_CALLER, KEPT_BYTES_PER_CALLER, Date.now() - KEPT_MS);
  }
}

function storable(result: ToolResult): string {
  const json = JSON.stringify(result);
  if (json.length <= LARGEST_KEPT_RESULT) return json;
  const message = 'The call ended, but its result was too large to keep.';
  return JSON.stringify({ text: message, data: { message, truncated: true }, isError: result.isError });
}
