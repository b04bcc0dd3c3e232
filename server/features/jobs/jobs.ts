import { posix } from 'node:path';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Caller } from '../../kernel/identity/caller.ts';
import type { Credentials } from '../../kernel/identity/credentials.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { newId } from '../../lib/ids.ts';
import { HOUR_MS } from '../../lib/time.ts';
import type { CommandPolicy } from '../policy/public.ts';
import { checkDefinition, type Definition } from './definition.ts';
import { ACCESS_ENDED, type Job, type Plan, RUNNING, type Run } from './model.ts';
import type { Runner, RunnerServices } from './runner.ts';
import { nextTime, readSchedule } from './schedule.ts';
import type { Scheduler } from './scheduler.ts';

const JOBS_PER_WORKSPACE = 20;

export interface Saved {
  job: Job;
  /** What its saver should know. */
  notes: string[];
}

/** With a folder to run in, the file's path is easily taken to start there. */
function placeOfFile({ cwd, publish }: Plan): string | undefined {
  if (!cwd || !publish || posix.isAbsolute(publish.path)) return undefined;
  if (!posix.relative(cwd, publish.path).startsWith('..')) return undefined;
  return `${publish.path} is looked for from the workspace's top folder, not from ${cwd}.`;
}

/** What agents and people do with jobs. Access to the workspace has been checked. */
export class Jobs {
  constructor(
    private readonly services: RunnerServices & { credentials: Credentials; commandPolicy: CommandPolicy },
    private readonly runner: Runner,
    private readonly scheduler: Scheduler,
  ) {}

  get(workspace: Workspace, name: string): Job {
    const { store } = this.services;
    const job = store.named(workspace.id, name);
    if (job) return job;
    const names = store.inWorkspace(workspace.id).map((each) => each.name);
    throw new BerthError(
      'E_NOT_FOUND',
      `Workspace "${workspace.name}" has no job "${name.slice(0, 60)}". It has: ${names.join(', ') || 'none'}.`,
    );
  }

  /** Replaces a job of the same name, whose runs and queue stay. */
  async save(workspace: Workspace, caller: Caller, definition: Definition, signal?: AbortSignal): Promise<Saved> {
    const { store } = this.services;
    const { name, trigger } = definition;
    const plan = await this.planOf(workspace, caller, definition, signal);
    const needsApproval = await this.needsApproval(workspace, plan.command);
    const former = store.named(workspace.id, name);
    if (!former && store.inWorkspace(workspace.id).length >= JOBS_PER_WORKSPACE)
      throw new BerthError('E_BUSY', `A workspace may have ${JOBS_PER_WORKSPACE} jobs. Delete one first.`);
    const keptKey = former && this.mayKeepUrl(former, caller) ? store.keyOf(former) : undefined;
    const nextAt = plan.schedule ? nextTime(plan.schedule, Date.now()) : null;
    const job = store.put(
      { id: former?.id ?? newId('job'), workspaceId: workspace.id, name, memberId: caller.member.id, plan, nextAt },
      trigger ? (keptKey ?? true) : undefined,
    );
    this.runner.reconsider(job);
    this.scheduler.check();
    const notes = [
      former?.sealedKey && !(trigger && keptKey) && 'Its earlier URL no longer works.',
      needsApproval && 'The policy asks about this command, so runs wait for a person unless it is always allowed.',
      placeOfFile(plan),
      this.expiryOf(workspace),
    ];
    return { job, notes: notes.filter((note) => typeof note === 'string') };
  }

  runNow(job: Job): Run {
    if (!this.services.guard.onBehalfOf(job.plan.callerId, job.workspaceId, RUNNING))
      throw new BerthError('E_DENIED', ACCESS_ENDED);
    return this.runner.enqueue(job, { cause: 'request' });
  }

  async remove(workspace: Workspace, name: string): Promise<void> {
    const job = this.get(workspace, name);
    const hadFailed = this.services.runs.ended(job.id).some(({ status }) => status === 'failed');
    await this.runner.remove(job);
    // Otherwise the workspace would go on showing the failure.
    const happening = { kind: 'job', subject: name, summary: `${name}: deleted` } as const;
    if (hadFailed) this.services.events.emit('workspace.happened', workspace, happening);
  }

  private async planOf(
    workspace: Workspace,
    caller: Caller,
    definition: Definition,
    signal = new AbortController().signal,
  ): Promise<Plan> {
    checkDefinition(definition);
    const { command, cwd, cron, timezone, publish: path, page, connection, timeout_ms = HOUR_MS } = definition;
    const schedule = cron ? readSchedule(cron, timezone) : undefined;
    const target = page ? await this.services.notionPages.find({ caller, connection, signal }, page) : undefined;
    // A path that leads outside is refused now, and not in the night.
    for (const each of [cwd, path]) if (each) await workspace.call('transfer.describe', { path: each }, { signal });
    return {
      callerId: caller.id,
      savedBy: `${caller.member.name} (${caller.name})`,
      command,
      cwd,
      timeoutMs: timeout_ms,
      schedule,
      publish: path && target ? { path, pageId: target.id, pageTitle: target.title, connection } : undefined,
    };
  }

  /** Throws if every run would be refused, whoever saves it and whatever the policy says of saving. */
  private async needsApproval(workspace: Workspace, command: string): Promise<boolean> {
    const { tier, why } = await this.services.commandPolicy.ruling(workspace, command);
    if (tier === 'deny') throw new BerthError('E_DENIED', `${why} The job could never run, so it was not saved.`);
    return tier === 'ask';
  }

  /** Whoever knew the URL must not gain another member's rights by it, nor get it back after a revocation. */
  private mayKeepUrl({ memberId, plan }: Job, caller: Caller): boolean {
    return memberId === caller.member.id && this.services.credentials.current({ id: plan.callerId }) !== undefined;
  }

  private expiryOf({ id, definition }: Workspace): string | undefined {
    const record = definition.disposable ? this.services.workspaces.records.find(id) : undefined;
    return record && `The workspace expires at ${new Date(record.expiresAt).toISOString()}, and its jobs end with it.`;
  }
}
