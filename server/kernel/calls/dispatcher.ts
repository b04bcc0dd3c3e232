import type { Logger } from 'pino';
import { explainError } from '../../lib/explain-error.ts';
import type { Guard } from '../access/guard.ts';
import { withoutKeys } from '../access/keys.ts';
import { requireInScope, seesKeys } from '../access/rights.ts';
import type { AuditEvent } from '../audit/entry.ts';
import type { AuditLog } from '../audit/log.ts';
import { redact, summarise } from '../audit/summary.ts';
import type { Events } from '../events.ts';
import type { Caller } from '../identity/caller.ts';
import type { Masking } from '../masking/masking.ts';
import type { DatabaseSync } from '../store/database-sync.ts';
import type { ToolResult } from '../tools/tool.ts';
import { flagsFor } from './audit-flags.ts';
import {
  CALL_STAGES,
  type Call,
  type CallStage,
  type CallStep,
  errorResult,
  type Unattended,
  withNotice,
} from './call.ts';
import type { Catalog } from './catalog.ts';
import { contextOf } from './context.ts';
import type { KnownIds } from './known-ids.ts';
import { maskResult, refuseSecretBytes } from './mask-result.ts';
import { receiptFor } from './receipt.ts';
import { describeTask, Task, type TaskState } from './task.ts';
import type { Tasks } from './tasks.ts';
import { withWhereabouts } from './whereabouts.ts';

export interface CallRequest {
  caller: Caller;
  name: string;
  arguments: unknown;
  address?: string;
  /** Given to `tool_execute`, for the call inside it. */
  requestId?: string;
  unattended?: Unattended;
}

type Outcome = Pick<AuditEvent, 'outcome' | 'detail'>;

interface Dependencies {
  catalog: Catalog;
  tasks: Tasks;
  databaseSync: DatabaseSync;
  guard: Guard;
  knownIds: KnownIds;
  audit: AuditLog;
  masking: Masking;
  events: Events;
  log: Logger;
  waitMs: number;
}

/** The one path of every call: validate, pick the workspace, pass the steps, run, render, audit. */
export class Dispatcher {
  private readonly steps = new Map<string, CallStep>();

  constructor(private readonly deps: Dependencies) {}

  use(steps: Partial<Record<CallStage, CallStep>>): void {
    for (const [stage, step] of Object.entries(steps)) {
      if (this.steps.has(stage)) throw new Error(`Two features fill the stage "${stage}". Add a stage to CALL_STAGES.`);
      this.steps.set(stage, step);
    }
  }

  /** Never throws, and never takes longer than the wait unless the call is unattended. */
  async dispatch(request: CallRequest): Promise<ToolResult> {
    const result = await this.answer(request);
    return seesKeys(request.caller) ? result : withoutKeys(result);
  }

  private async answer(request: CallRequest): Promise<ToolResult> {
    const { catalog, tasks, guard, knownIds, masking, waitMs } = this.deps;
    const { caller, name, address, unattended } = request;
    const startedAt = performance.now();
    const record: AuditEvent = {
      event: 'call',
      member: caller.member.name,
      token: caller.name,
      tokenId: caller.id,
      address,
      tool: name.slice(0, 100),
      input: summarise(request.arguments, masking.text),
    };
    try {
      const { tool, arguments: reader } = catalog.find(caller, name);
      const { input, workspace: workspaceName, requestId = request.requestId } = reader.read(request.arguments);
      if (tool.forwards) return await this.answer({ ...request, ...tool.forwards(input), requestId });
      const subjects = (await tool.subjects?.(input)) ?? {};
      record.flags = flagsFor(subjects);
      const found = workspaceName ? undefined : knownIds.workspaceOf(caller, tool.refersTo?.(input));
      const workspace = tool.usesWorkspace ? guard.workspaceFor(caller, workspaceName ?? found?.name) : undefined;
      record.workspace = workspace?.name;

      const receipt = requestId ? await receiptFor(requestId, [tool.name, workspace?.name, input]) : undefined;
      const earlier = receipt && tasks.findByReceipt(caller.id, receipt);
      if (earlier) {
        record.callId = earlier.id;
        this.audit(record, { outcome: 'repeated' }, startedAt);
        return await this.outcomeOf(earlier);
      }

      const about = tool.about?.(input, caller);
      const place = about ? guard.workspaceFor(caller, about) : workspace;
      if (tool.creates) requireInScope(caller, tool.creates(input));

      const task = tasks.begin(caller.id, tool.name, receipt, {
        isCounted: tool.group !== 'tasks',
        workspaceId: workspace?.id,
        memberId: caller.member.id,
      });
      const call = { caller, tool, input, inputSummary: record.input, subjects, workspace, place, task, unattended };
      record.callId = task.id;
      unattended?.started(task);
      const running = this.run({ ...call, isFoundById: found !== undefined }, record, startedAt);
      await (unattended ? running : task.wait(waitMs));
      if (!task.result) tasks.keep(task);
      return task.result ?? describeTask(task);
    } catch (error) {
      const result = this.failure(error);
      this.audit(record, this.outcomeFields(result), startedAt);
      this.deps.events.emit('call.refused', request, result);
      return result;
    }
  }

  private async outcomeOf(earlier: TaskState): Promise<ToolResult> {
    if (earlier instanceof Task) await earlier.wait(this.deps.waitMs);
    return earlier.result ?? describeTask(earlier);
  }

  private async run(accepted: Omit<Call, 'logStart'>, record: AuditEvent, startedAt: number): Promise<void> {
    const { audit, tasks, knownIds, masking, events } = this.deps;
    const { tool } = accepted;
    let isLogged = false;
    function logStart(): void {
      // Ending a task needs no entry first, so that it works on a full disk too.
      if (isLogged || tool.annotations.readOnlyHint || tool.group === 'tasks') return;
      audit.append({ ...record, event: 'call.started' });
      isLogged = true;
    }
    const call = { ...accepted, logStart };
    let result: ToolResult;
    try {
      events.emit('call.started', call);
      result = withWhereabouts(this.deps, call, await this.pass(call, CALL_STAGES, startedAt));
      if (call.workspace) knownIds.learn(call.workspace, result.data);
      // Masked before it is stored, so that receipts and tasks never hold a secret.
      if (call.workspace) result = await maskResult(result, masking.inWorkspace(call.workspace.id));
    } catch (error) {
      result = this.failure(error);
    }
    this.audit(record, this.outcomeFields(result), startedAt, isLogged);
    // A call that found no room to begin is told to try again, so its receipt must not repeat the refusal.
    tasks.finish(call.task, result, { mayBeRepeated: !isLogged && result.data.code === 'E_NO_SPACE' });
    events.emit('call.finished', call, result, performance.now() - startedAt);
  }

  private async pass(call: Call, [stage, ...inner]: readonly CallStage[], startedAt: number): Promise<ToolResult> {
    try {
      // A changing call is logged once the steps that refuse have passed it, and does not run if it cannot be recorded.
      if (stage === 'checkpoint') call.logStart();
      if (!stage) return await this.invoke(call, startedAt);
      const step = this.steps.get(stage);
      const next = (): Promise<ToolResult> => this.pass(call, inner, startedAt);
      return await (step ? step(call, next) : next());
    } catch (error) {
      return this.failure(error);
    }
  }

  private async invoke(call: Call, startedAt: number): Promise<ToolResult> {
    const { tool, input, workspace, isHidden, unattended } = call;
    // Otherwise a power cut could lose the receipt of a call that has run.
    if (this.deps.tasks.isStored(call.task)) await this.deps.databaseSync.sync();
    const context = contextOf(call, startedAt, this.deps.waitMs);
    const own = (): Promise<object> => tool.run(input, context);
    const whole = await (unattended ? unattended.run(context, own) : own());
    if (tool.exactBytes && workspace)
      await refuseSecretBytes(tool.exactBytes(whole), this.deps.masking.inWorkspace(workspace.id));
    const omitted = isHidden && tool.omitQuotes?.(whole, isHidden);
    const output = omitted?.output ?? whole;
    const rendered = tool.render(output, input);
    const result = typeof rendered === 'string' ? { text: rendered, data: output as ToolResult['data'] } : rendered;
    return omitted ? withNotice(result, omitted.notice) : result;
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
    // Only the first line of a message is logged, because later ones can quote a file.
    const [firstLine = ''] = String(data.message).split('\n', 1);
    return { outcome: String(data.code), detail: redact(firstLine, this.deps.masking.text).slice(0, 300) };
  }

  private audit(record: AuditEvent, outcome: Outcome, startedAt: number, hasStarted = false): void {
    const durationMs = Math.round((performance.now() - startedAt) * 10) / 10;
    this.deps.audit[hasStarted ? 'recordEnd' : 'record']({ ...record, ...outcome, durationMs });
  }
}
