import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Addresses } from '../../kernel/addresses.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import { redact } from '../../kernel/audit/summary.ts';
import type { Events } from '../../kernel/events.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { explainError } from '../../lib/explain-error.ts';
import { type Ending, Execution, type ExecutionServices } from './execution.ts';
import { type Job, OPEN_STATUSES, type Run } from './model.ts';
import type { NewRun } from './run-store.ts';
import type { JobStore } from './store.ts';

const QUEUED_PER_JOB = 100;
const NOTICE_CHARACTERS = 1000;
/** How long a stopping server waits for a page that is being written. */
const CLOSING_GRACE_MS = 5000;

export interface RunnerServices extends ExecutionServices {
  log: Logger;
  audit: AuditLog;
  events: Events;
  masking: Masking;
  addresses: Addresses;
  workspaces: Workspaces;
  store: JobStore;
}

/** Works through each job's queue, one run at a time. */
export class Runner {
  private readonly loops = new Map<string, Promise<void>>();
  private readonly executions = new Map<string, Execution>();
  /** False too while the command line has opened the data folder by itself, when runs only queue. */
  private isOpen = false;

  constructor(private readonly services: RunnerServices) {}

  open(): void {
    this.isOpen = true;
  }

  async close(): Promise<void> {
    this.isOpen = false;
    for (const execution of this.executions.values()) execution.leave();
    await Promise.race([Promise.all(this.loops.values()), delay(CLOSING_GRACE_MS, undefined, { ref: false })]);
  }

  enqueue(job: Job, details: NewRun): Run {
    const { runs } = this.services;
    if (runs.open(job.id).length >= QUEUED_PER_JOB) {
      throw new BerthError(
        'E_BUSY',
        `${QUEUED_PER_JOB} runs of this job are waiting, which is the limit. This one was not queued; try again when some have ended.`,
      );
    }
    const run = runs.add(job.id, details);
    this.wake(job.id);
    return run;
  }

  wake(jobId: string): void {
    if (this.isOpen && !this.loops.has(jobId)) this.loops.set(jobId, this.work(jobId));
  }

  progressOf({ id, jobId }: Run): string | undefined {
    const execution = this.executions.get(jobId);
    return execution?.run.id === id ? execution.progress : undefined;
  }

  /** A run that waits for a person starts over, so that nobody approves a command that the job no longer has. */
  reconsider(job: Job): void {
    const execution = this.executions.get(job.id);
    if (execution?.run.status === 'queued') execution.leave();
  }

  cancel(job: Job, run: Run, outcome: string): void {
    if (!OPEN_STATUSES.includes(run.status)) return;
    const execution = this.executions.get(job.id);
    if (execution?.run.id === run.id) execution.stop({ status: 'cancelled', outcome });
    else this.finish(job, run, { status: 'cancelled', outcome });
  }

  /** Deletes the job, and resolves once its command has ended. */
  async remove(job: Job): Promise<void> {
    this.services.store.remove(job.id);
    this.executions.get(job.id)?.stop({ status: 'cancelled', outcome: 'The job was deleted.' });
    await this.loops.get(job.id);
  }

  private async work(jobId: string): Promise<void> {
    const { store, runs, workspaces, log } = this.services;
    // Waits a turn, so that the sender of a trigger is answered first and a transaction around the queueing has ended.
    await delay(0);
    try {
      while (this.isOpen) {
        const [job, run] = [store.byId(jobId), runs.open(jobId)[0]];
        if (!job || !run) break;
        const execution = new Execution(this.services, job, run);
        this.executions.set(jobId, execution);
        const ending = await execution
          .perform(workspaces.byId(job.workspaceId))
          .catch((error): Ending => ({ status: 'failed', outcome: explainError(error, log).message }));
        if (ending) this.finish(job, run, ending);
      }
    } catch (error) {
      log.error({ err: error }, 'The end of a run could not be stored, and is tried again shortly');
    } finally {
      this.executions.delete(jobId);
      this.loops.delete(jobId);
    }
  }

  /** People are told before the end is stored, so that a crash between the two loses no notice. Its key stops a second. */
  private finish(job: Job, run: Run, ending: Ending): void {
    const { runs, audit, events, masking, workspaces, addresses } = this.services;
    const { status } = ending;
    const outcome = redact(ending.outcome, masking.text);
    const workspace = workspaces.byId(job.workspaceId);
    const failed = status === 'failed';
    if (workspace && failed) {
      events.emit('notice', {
        kind: 'job',
        memberId: job.memberId,
        workspace,
        title: `Job ${job.name} failed in ${workspace.name}`,
        detail: `${outcome}\n${lastLines(runs.logOf(run), NOTICE_CHARACTERS)}`.trim(),
        link: `${addresses.publicUrl}/console/workspaces/${workspace.name}/jobs?job=${job.name}&run=${run.id}`,
        key: run.id,
      });
    }
    if (workspace && status !== 'cancelled') {
      const summary = `${job.name}: ${outcome}`;
      const { processId } = run;
      events.emit('workspace.happened', workspace, { kind: 'job', subject: job.name, summary, failed, processId });
    }
    runs.update(run, { ...ending, outcome, endedAt: Date.now() });
    audit.record({
      event: 'job.ended',
      tokenId: (run.plan ?? job.plan).callerId,
      workspace: workspace?.name,
      outcome: status,
      detail: `${job.name} ${run.id}: ${outcome.slice(0, 300)}`,
    });
  }
}

/** Whole lines only, so that no key or secret is cut to a piece that is no longer recognised. */
export function lastLines(log: string, characters: number): string {
  return log.length > characters ? log.slice(-characters).replace(/^.*\n?/, '') : log;
}
