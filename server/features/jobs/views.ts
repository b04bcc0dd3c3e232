import { z } from 'zod';
import type { Member } from '../../kernel/identity/caller.ts';
import { isoTime } from '../../lib/time.ts';
import { ACCESS_ENDED, type Job, RUN_CAUSES, RUN_STATUSES, RUNNING, type Run } from './model.ts';
import type { Runner, RunnerServices } from './runner.ts';

export const TRIGGER_PATH = '/triggers';

export const runSchema = z.object({
  id: z.string(),
  status: z.enum(RUN_STATUSES),
  cause: z.enum(RUN_CAUSES),
  queuedAt: z.string(),
  startedAt: z.string().optional(),
  endedAt: z.string().optional(),
  processId: z.string().optional(),
  exitCode: z.number().optional(),
  outcome: z.string().optional().describe('How it ended, or what it waits for.'),
  pageUrl: z.string().optional(),
});
export type RunView = z.output<typeof runSchema>;

export const jobSchema = z.object({
  name: z.string(),
  command: z.string(),
  cwd: z.string().optional(),
  cron: z.string().optional(),
  timezone: z.string().optional(),
  nextRun: z.string().nullable(),
  trigger: z.boolean(),
  url: z.string().optional().describe('Only for the member who saved it.'),
  publish: z.string().optional(),
  page: z.string().optional(),
  pageTitle: z.string().optional(),
  connection: z.string().optional(),
  timeoutMs: z.number(),
  savedBy: z.string(),
  problem: z.string().optional().describe('Why it no longer runs.'),
  queued: z.number().describe('The runs that have not begun.'),
  runs: z.array(runSchema).describe('The one that is under way, then the latest that ended.'),
});
export type JobView = z.output<typeof jobSchema>;

const timeOf = (time: number | undefined): string | undefined => isoTime(time ?? null) ?? undefined;

/** Jobs and runs as agents and people see them. */
export class Views {
  constructor(
    private readonly services: RunnerServices,
    private readonly runner: Runner,
  ) {}

  job(job: Job, member: Member, endedRuns: number): JobView {
    const { guard, store, runs, addresses } = this.services;
    const { callerId, savedBy, command, cwd, timeoutMs, schedule, publish } = job.plan;
    const isLive = guard.onBehalfOf(callerId, job.workspaceId, RUNNING) !== undefined;
    const key = isLive && member.id === job.memberId ? store.keyOf(job) : undefined;
    const open = runs.open(job.id);
    return {
      name: job.name,
      command,
      cwd,
      ...schedule,
      nextRun: isLive ? isoTime(job.nextAt) : null,
      trigger: job.sealedKey !== null,
      url: key && `${addresses.publicUrl}${TRIGGER_PATH}/${key}`,
      publish: publish?.path,
      page: publish?.pageId,
      pageTitle: publish?.pageTitle,
      connection: publish?.connection,
      timeoutMs,
      savedBy,
      problem: isLive ? undefined : ACCESS_ENDED,
      queued: open.filter(({ status }) => status === 'queued').length,
      runs: [...open.slice(0, 1), ...runs.ended(job.id, endedRuns)].map((run) => this.run(run)),
    };
  }

  run(run: Run): RunView {
    const { id, status, cause, processId, exitCode, pageUrl } = run;
    return {
      id,
      status,
      cause,
      queuedAt: new Date(run.queuedAt).toISOString(),
      startedAt: timeOf(run.startedAt),
      endedAt: timeOf(run.endedAt),
      processId,
      exitCode: exitCode ?? undefined,
      outcome: this.runner.progressOf(run) ?? run.outcome,
      pageUrl,
    };
  }
}
