import { setTimeout as delay } from 'node:timers/promises';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { MAX_WAIT_MS } from '../../../sandbox-image/protocol/limits.ts';
import type { ProcessReading } from '../../../sandbox-image/protocol/processes.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Unattended } from '../../kernel/calls/call.ts';
import type { Dispatcher } from '../../kernel/calls/dispatcher.ts';
import type { Task } from '../../kernel/calls/task.ts';
import { actorOf, type Caller } from '../../kernel/identity/caller.ts';
import type { DatabaseSync } from '../../kernel/store/database-sync.ts';
import type { ToolResult } from '../../kernel/tools/tool.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { MINUTE_MS } from '../../lib/time.ts';
import type { NotionPages } from '../notion/public.ts';
import { describeState, runTerminalCommand } from '../processes/public.ts';
import { ACCESS_ENDED, type Job, type Plan, RUNNING, type Run } from './model.ts';
import type { RunStore } from './run-store.ts';
import { localTime } from './schedule.ts';

const RELINK_PAUSES_MS = [100, 1000, 5000];

export interface ExecutionServices {
  guard: Guard;
  databaseSync: DatabaseSync;
  dispatcher: Dispatcher;
  notionPages: NotionPages;
  runs: RunStore;
}

export interface Ending extends Pick<Run, 'pageUrl'> {
  status: 'succeeded' | 'failed' | 'cancelled';
  outcome: string;
}

function unlessLinkBroke(error: unknown): undefined {
  if (error instanceof BerthError && ['E_WORKSPACE_UNAVAILABLE', 'E_TIMEOUT'].includes(error.code)) return undefined;
  throw error;
}

/**
 * One run. Its command and its publishing are calls by whoever saved the job, so scope, policy, pause, checkpoints and
 * audit apply as to any other. Each is recorded as begun before it has an effect, so a crash repeats neither.
 */
export class Execution {
  private readonly plan: Plan;
  private readonly interruption = new AbortController();
  private task: Task | undefined;
  private forcedEnding: Ending | undefined;

  constructor(
    private readonly services: ExecutionServices,
    private readonly job: Job,
    readonly run: Run,
  ) {
    this.plan = run.plan ?? job.plan;
  }

  /** What it waits for, such as an approval. */
  get progress(): string | undefined {
    return this.task?.progress;
  }

  /** Ends it, and its command. */
  stop(ending: Ending): void {
    this.forcedEnding ??= ending;
    this.interrupt();
  }

  /** Leaves it as it is stored, to be taken up again. A command goes on, and a page that is being written is finished. */
  leave(): void {
    if (this.run.status !== 'publishing') this.interrupt();
  }

  /** Gives nothing if the run was left. */
  async perform(workspace: Workspace | undefined): Promise<Ending | undefined> {
    const unwatch = this.services.guard.watch({
      isAuthorized: () => this.caller(),
      end: () => this.stop({ status: 'failed', outcome: ACCESS_ENDED }),
      everyMs: MINUTE_MS,
    });
    try {
      if (!workspace) return { status: 'cancelled', outcome: 'Its workspace was deleted or has expired.' };
      return await this.proceed(workspace);
    } catch (error) {
      if (this.interruption.signal.aborted) return this.forcedEnding;
      if (error instanceof BerthError) return { status: 'failed', outcome: error.message };
      throw error;
    } finally {
      unwatch();
    }
  }

  private async proceed(workspace: Workspace): Promise<Ending> {
    const { run, plan } = this;
    if (run.status === 'publishing') {
      const outcome =
        'The server stopped while the file was published. It is not sent again, so the page may lack some of it.';
      return { status: 'failed', outcome };
    }
    const remarks = run.status === 'queued' ? await this.begin(workspace) : await this.resume(workspace);
    if (run.exitCode !== 0) return { status: 'failed', outcome: [run.outcome, ...remarks].join('. ') };
    if (!plan.publish) return { status: 'succeeded', outcome: run.outcome as string };
    return this.publish(workspace, plan.publish);
  }

  /** Gives the remarks of the steps around the call, such as on a host that was refused. */
  private async begin(workspace: Workspace): Promise<string[]> {
    const { job, plan } = this;
    const { runs } = this.services;
    const { command, cwd, timeoutMs, publish } = plan;
    const input = { command, cwd, timeout_ms: timeoutMs };
    const { data } = await this.call(workspace, runTerminalCommand.name, input, async ({ caller }) => {
      const base64 = runs.inputOf(this.run).toString('base64');
      const writeInput = (): Promise<{ path: string }> => workspace.call('jobs.writeInput', { jobId: job.id, base64 });
      const { path } = (await writeInput().catch(unlessLinkBroke)) ?? (await writeInput());
      const env = await workspace.environmentFor(actorOf(caller), { BERTH_JOB_INPUT: path });
      const fileVersion = publish && (await workspace.call('transfer.describe', { path: publish.path })).version;
      this.interruption.signal.throwIfAborted();
      runs.update(this.run, { status: 'running', startedAt: Date.now(), plan, fileVersion });
      await this.services.databaseSync.sync();
      const launch = { command, cwd, timeoutMs, env, name: this.processName, stdin: '' };
      // If the link breaks here, the command may have begun, and is looked for by its name.
      const started = await workspace.call('processes.start', launch).catch(unlessLinkBroke);
      runs.update(this.run, { processId: started?.id });
      const { output, truncated, ...state } = await this.follow(workspace);
      return { ...state, stdout: output, stderr: '', outputTruncated: truncated };
    });
    return (data.notices as string[] | undefined) ?? [];
  }

  private async resume(workspace: Workspace): Promise<string[]> {
    if (!this.caller()) this.stop({ status: 'failed', outcome: ACCESS_ENDED });
    if (this.run.outcome === undefined) await this.follow(workspace);
    this.interruption.signal.throwIfAborted();
    return [];
  }

  /** The name finds the process if a crash lost its id. */
  private get processName(): string {
    return `${this.job.name} (${this.run.id})`;
  }

  private async follow(workspace: Workspace): Promise<ProcessReading> {
    const id = this.run.processId ?? this.processName;
    try {
      const reading = await this.waitForEnd(workspace, id);
      this.recordEnd(reading);
      if (reading.wasStopped) this.stop({ status: 'cancelled', outcome: 'Its process was stopped.' });
      return reading;
    } catch (error) {
      if (this.forcedEnding) {
        await workspace.call('processes.stop', { id });
        this.recordEnd(await workspace.call('processes.read', { id }));
      }
      if (!(error instanceof BerthError && error.code === 'E_NOT_FOUND')) throw error;
      throw new BerthError(
        'E_CONFLICT',
        'The server or its link broke off, and the workspace has no record of the command. It is not run again.',
      );
    } finally {
      // The input is only left for a command that goes on. If it cannot be removed, the next run replaces it.
      if (this.run.outcome !== undefined)
        await workspace.call('jobs.removeInput', { jobId: this.job.id }).catch(() => {});
    }
  }

  private async waitForEnd(workspace: Workspace, id: string): Promise<ProcessReading> {
    const { signal } = this.interruption;
    const since = Date.now();
    for (let failures = 0; ; ) {
      signal.throwIfAborted();
      try {
        const reading = await workspace.call('processes.read', { id, wait: { ms: MAX_WAIT_MS } }, { signal });
        if (reading.status !== 'running') return reading;
        failures = 0;
      } catch (error) {
        // Asking again would undo the stop.
        if (workspace.hasStoppedSince(since))
          throw new BerthError('E_WORKSPACE_UNAVAILABLE', 'Its workspace was stopped while the command ran.');
        const pauseMs = RELINK_PAUSES_MS[failures++];
        if (pauseMs === undefined || (error as BerthError).code === 'E_NOT_FOUND') throw error;
        await delay(pauseMs, undefined, { signal });
      }
    }
  }

  private recordEnd(reading: ProcessReading): void {
    const { id, exitCode, timedOut, output } = reading;
    const ending = { processId: id, exitCode: timedOut ? null : exitCode, outcome: describeState(reading) };
    this.services.runs.update(this.run, ending, output);
  }

  private async publish(workspace: Workspace, target: NonNullable<Plan['publish']>): Promise<Ending> {
    const { run, job, plan } = this;
    const { notionPages, runs } = this.services;
    const { path, connection } = target;
    const { signal } = this.interruption;
    // A file that an earlier run left may be about another page.
    const { kind, version } = await workspace.call('transfer.describe', { path }, { signal });
    if (kind === 'absent' || (kind === 'file' && version === run.fileVersion))
      return { status: 'failed', outcome: `The command did not write ${path}, so nothing was published.` };

    const access = { caller: this.requireCaller(), connection, signal };
    const goesBack = run.fromPageId && (await notionPages.liesUnder(access, run.fromPageId, target.pageId));
    const title = `${job.name} ${localTime(run.startedAt as number, plan.schedule?.timezone)}`;
    const place = goesBack ? { pageId: run.fromPageId } : { pageId: target.pageId, title };
    const input = { path, connection, ...place };
    const { data } = await this.call(workspace, notionPages.publishingTool, input, async (_context, own) => {
      signal.throwIfAborted();
      runs.update(run, { status: 'publishing' });
      await this.services.databaseSync.sync();
      return own();
    });
    const outcome = [
      `Published ${path} to "${data.title}".`,
      run.fromPageId && !goesBack && `The page that triggered it is not under "${target.pageTitle}".`,
      ...(data.notes as string[]),
    ];
    return { status: 'succeeded', outcome: outcome.filter(Boolean).join(' '), pageUrl: data.url as string };
  }

  private async call(workspace: Workspace, name: string, input: object, run: Unattended['run']): Promise<ToolResult> {
    const { signal } = this.interruption;
    signal.throwIfAborted();
    const started = (task: Task): void => {
      this.task = task;
      // An agent can cancel the call by its task id.
      task.signal.addEventListener('abort', () => {
        if (!signal.aborted) this.stop({ status: 'cancelled', outcome: 'Its task was cancelled.' });
      });
    };
    const result = await this.services.dispatcher.dispatch({
      caller: this.requireCaller(),
      name,
      arguments: { ...input, workspace: workspace.name },
      unattended: { started, run },
    });
    if (result.isError) throw new BerthError(result.data.code as BerthError['code'], result.data.message as string);
    if (this.run.status !== 'publishing') signal.throwIfAborted();
    return result;
  }

  private interrupt(): void {
    this.interruption.abort();
    this.task?.cancel();
  }

  private caller(): Caller | undefined {
    const caller = this.services.guard.onBehalfOf(this.plan.callerId, this.job.workspaceId, RUNNING)?.caller;
    return caller && { ...caller, name: `${caller.name} (job ${this.job.name})` };
  }

  private requireCaller(): Caller {
    const caller = this.caller();
    if (caller) return caller;
    throw new BerthError('E_DENIED', ACCESS_ENDED);
  }
}
