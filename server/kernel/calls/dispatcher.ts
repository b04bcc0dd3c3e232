import { createHash } from 'node:crypto';
import type { Logger } from 'pino';
import { innerCall, TOOL_EXECUTE } from '../../features/compact/tools.ts';
import { explainError } from '../../lib/explain-error.ts';
import type { AuditEvent } from '../audit/entry.ts';
import type { AuditLog } from '../audit/log.ts';
import { redact, summarise } from '../audit/summary.ts';
import type { Events } from '../events.ts';
import type { Caller } from '../identity/caller.ts';
import type { Masks } from '../masking/masking.ts';
import type { ToolResult } from '../tools/tool.ts';
import type { Workspaces } from '../workspaces/workspaces.ts';
import { flagsFor } from './audit-flags.ts';
import { type Call, type CallStep, errorResult } from './call.ts';
import type { Catalog } from './catalog.ts';
import { CallContext } from './context.ts';
import { describeTask, Task, type TaskState } from './task.ts';
import type { Receipt, Tasks } from './tasks.ts';

export interface CallRequest {
  caller: Caller;
  name: string;
  arguments: unknown;
  address?: string;
  /** Given to `tool_execute`, for the call inside it. */
  requestId?: string;
}

type Outcome = Pick<AuditEvent, 'outcome' | 'detail'>;

interface Dependencies {
  catalog: Catalog;
  tasks: Tasks;
  workspaces: Workspaces;
  audit: AuditLog;
  masks: Masks;
  events: Events;
  log: Logger;
  waitMs: number;
}

/** The one path of every call: validate, pick the workspace, pass the steps, run, render, audit. */
export class Dispatcher {
  private readonly steps: CallStep[] = [];

  constructor(private readonly deps: Dependencies) {}

  /** Steps run in the order added, the first outermost. */
  use(step: CallStep): void {
    this.steps.push(step);
  }

  /** Never throws, and never takes longer than the wait. */
  async dispatch(request: CallRequest): Promise<ToolResult> {
    const { catalog, tasks, workspaces, masks, waitMs } = this.deps;
    const { caller, name, address } = request;
    const startedAt = performance.now();
    const record: AuditEvent = {
      event: 'call',
      member: caller.member.name,
      token: caller.name,
      tokenId: caller.id,
      address,
      tool: name.slice(0, 100),
      input: summarise(request.arguments, masks.apply),
    };
    try {
      const { tool, arguments: reader } = catalog.find(caller, name);
      const { input, workspace: workspaceName, requestId = request.requestId } = reader.read(request.arguments);
      if (tool.name === TOOL_EXECUTE) return await this.dispatch({ ...request, ...innerCall(input), requestId });
      const subjects = tool.subjects?.(input) ?? {};
      record.flags = flagsFor(subjects);
      const workspace = tool.usesWorkspace ? workspaces.pick(caller, workspaceName) : undefined;
      record.workspace = workspace?.name;

      const receipt = requestId ? receiptFor(requestId, [tool.name, workspace?.name, input]) : undefined;
      const earlier = receipt && tasks.findByReceipt(caller.id, receipt);
      if (earlier) {
        record.callId = earlier.id;
        this.audit(record, { outcome: 'repeated' }, startedAt);
        return await this.outcomeOf(earlier);
      }

      const task = tasks.begin(caller.id, tool.name, receipt);
      const call = { caller, tool, input, inputSummary: record.input, subjects, workspace, task };
      record.callId = task.id;
      void this.run(call, record, startedAt);
      await task.wait(waitMs);
      if (!task.result) tasks.keep(task);
      return task.result ?? describeTask(task);
    } catch (error) {
      const result = this.failure(error);
      this.audit(record, this.outcomeFields(result), startedAt);
      return result;
    }
  }

  private async outcomeOf(earlier: TaskState): Promise<ToolResult> {
    if (earlier instanceof Task) await earlier.wait(this.deps.waitMs);
    return earlier.result ?? describeTask(earlier);
  }

  private async run(call: Call, record: AuditEvent, startedAt: number): Promise<void> {
    const { audit, tasks } = this.deps;
    let result: ToolResult;
    try {
      // A change that cannot be recorded does not happen.
      if (!call.tool.annotations.readOnlyHint) audit.append({ ...record, event: 'call.started' });
      this.deps.events.emit('call.started', call);
      result = await this.pass(call, 0, startedAt);
    } catch (error) {
      result = this.failure(error);
    }
    this.audit(record, this.outcomeFields(result), startedAt);
    tasks.finish(call.task, result);
    this.deps.events.emit('call.finished', call, result, performance.now() - startedAt);
  }

  private async pass(call: Call, position: number, startedAt: number): Promise<ToolResult> {
    try {
      const step = this.steps[position];
      return await (step ? step(call, () => this.pass(call, position + 1, startedAt)) : this.invoke(call, startedAt));
    } catch (error) {
      return this.failure(error);
    }
  }

  private async invoke(call: Call, startedAt: number): Promise<ToolResult> {
    const { tool, input } = call;
    const output = await tool.run(input, new CallContext(call, startedAt, this.deps.waitMs));
    const rendered = tool.render(output, input);
    return typeof rendered === 'string' ? { text: rendered, data: output as ToolResult['data'] } : rendered;
  }

  private failure(error: unknown): ToolResult {
    const cancelled = error instanceof Error && error.name === 'AbortError';
    return errorResult(
      cancelled ? { code: 'E_CONFLICT', message: 'The call was cancelled.' } : explainError(error, this.deps.log),
    );
  }

  private outcomeFields({ isError, data }: ToolResult): Outcome {
    if (!isError)
      return { outcome: 'ok', detail: typeof data.exitCode === 'number' ? `exit ${data.exitCode}` : undefined };
    // Later lines of a message can quote a file.
    const [firstLine = ''] = String(data.message).split('\n', 1);
    return { outcome: String(data.code), detail: redact(firstLine, this.deps.masks.apply).slice(0, 300) };
  }

  /** Completes the record in place: a literal that begins with a spread gets a new shape from V8 each time, at some cost. */
  private audit(record: AuditEvent, { outcome, detail }: Outcome, startedAt: number): void {
    record.outcome = outcome;
    record.detail = detail;
    record.durationMs = Math.round((performance.now() - startedAt) * 10) / 10;
    this.deps.audit.record(record);
  }
}

function receiptFor(requestId: string, identity: unknown): Receipt {
  const inKeyOrder = (_key: string, value: unknown): unknown =>
    typeof value === 'object' && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return { requestId, inputHash: createHash('sha256').update(JSON.stringify(identity, inKeyOrder)).digest('hex') };
}
