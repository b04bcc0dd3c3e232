import type { Logger } from 'pino';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { ACCESS_ENDED, type Job, RUNNING } from './model.ts';
import type { RunStore } from './run-store.ts';
import type { Runner } from './runner.ts';
import { nextTime } from './schedule.ts';
import type { JobStore } from './store.ts';

/** A timer does not count the time that a machine sleeps, so the clock is read at least this often. */
const LONGEST_SLEEP_MS = 15_000;

interface Services {
  log: Logger;
  database: Database;
  guard: Guard;
  workspaces: Workspaces;
  store: JobStore;
  runs: RunStore;
}

/** Queues a run when a job's stored time has come. However many times were missed, that makes one run. */
export class Scheduler {
  private timer: NodeJS.Timeout | undefined;
  private isOpen = false;

  constructor(
    private readonly services: Services,
    private readonly runner: Runner,
  ) {}

  open(): void {
    this.isOpen = true;
    this.check();
  }

  close(): void {
    this.isOpen = false;
    clearTimeout(this.timer);
  }

  check(): void {
    if (!this.isOpen) return;
    const { database, store, runs, log } = this.services;
    let sleepMs = LONGEST_SLEEP_MS;
    try {
      for (const job of store.dueBy(Date.now())) database.transaction(() => this.fire(job))();
      for (const id of runs.jobsWithWork()) this.runner.wake(id);
      sleepMs = Math.min(sleepMs, (store.earliestTime() ?? Number.POSITIVE_INFINITY) - Date.now());
    } catch (error) {
      log.error({ err: error }, 'A scheduled run could not be queued, and is tried again shortly');
    }
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.check(), Math.max(1, sleepMs)).unref();
  }

  private fire(job: Job): void {
    const { store, runs } = this.services;
    const { schedule } = job.plan;
    store.setNextTime(job.id, schedule ? nextTime(schedule, Date.now()) : null);
    const isWaiting = runs.open(job.id).some(({ cause, status }) => cause === 'schedule' && status === 'queued');
    if (!isWaiting && this.isWorthRunning(job)) runs.add(job.id, { cause: 'schedule' });
  }

  /** A job whose credential has ended fails once, so that its member is told once. */
  private isWorthRunning({ id, workspaceId, plan }: Job): boolean {
    const { guard, workspaces, runs } = this.services;
    if (guard.onBehalfOf(plan.callerId, workspaceId, RUNNING)) return true;
    return workspaces.byId(workspaceId) !== undefined && runs.ended(id, 1)[0]?.outcome !== ACCESS_ENDED;
  }
}
