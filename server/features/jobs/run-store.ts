import type { Database } from '../../kernel/store/database.ts';
import { newId } from '../../lib/ids.ts';
import { OPEN_STATUSES, type Run } from './model.ts';

const KEPT_RUNS = 50;
const IS_OPEN = `status IN (${OPEN_STATUSES.map((status) => `'${status}'`).join(', ')})`;

export type NewRun = Pick<Run, 'cause' | 'fromPageId' | 'delivery'> & { input?: Buffer };

/** Each job's queue and its latest runs. Every write is on disk when it returns. */
export class RunStore {
  constructor(private readonly database: Database) {}

  add(jobId: string, { input, ...details }: NewRun): Run {
    const run: Run = { id: newId('run'), jobId, status: 'queued', queuedAt: Date.now(), ...details };
    this.database
      .prepare('INSERT INTO job_runs VALUES (?, ?, ?, ?, NULL, ?)')
      .run(run.id, jobId, run.status, JSON.stringify(run), input ?? null);
    return run;
  }

  /** Changes `run` too, once the change is stored. */
  update(run: Run, changes: Partial<Run>, log?: string): void {
    const changed = { ...run, ...changes };
    this.database.transaction(() => {
      this.database
        .prepare(
          `UPDATE job_runs SET status = @status, record = @record, log = coalesce(@log, log),
             input = iif(@status = 'queued', input, NULL) WHERE id = @id`,
        )
        .run({ id: run.id, status: changed.status, record: JSON.stringify(changed), log: log ?? null });
      if (!OPEN_STATUSES.includes(changed.status)) this.prune(run.jobId);
    })();
    Object.assign(run, changes);
  }

  find(jobId: string, id: string): Run | undefined {
    return this.where('job_id = ? AND id = ?', jobId, id)[0];
  }

  findDelivery(jobId: string, delivery: string): Run | undefined {
    return this.where("job_id = ? AND record ->> 'delivery' = ?", jobId, delivery)[0];
  }

  /** Oldest first, so the first is the one that runs or is next. */
  open(jobId: string): Run[] {
    return this.where(`job_id = ? AND ${IS_OPEN} ORDER BY rowid`, jobId);
  }

  /** Newest first. */
  ended(jobId: string, most = KEPT_RUNS): Run[] {
    return this.where(`job_id = ? AND NOT ${IS_OPEN} ORDER BY rowid DESC LIMIT ?`, jobId, most);
  }

  jobsWithWork(): string[] {
    return this.database.prepare<[], string>(`SELECT DISTINCT job_id FROM job_runs WHERE ${IS_OPEN}`).pluck().all();
  }

  inputOf({ id }: Run): Buffer {
    const input = this.database.prepare<[string], Buffer>('SELECT input FROM job_runs WHERE id = ?').pluck().get(id);
    return input ?? Buffer.alloc(0);
  }

  logOf({ id }: Run): string {
    return this.database.prepare<[string], string>('SELECT log FROM job_runs WHERE id = ?').pluck().get(id) ?? '';
  }

  private prune(jobId: string): void {
    this.database
      .prepare(
        `DELETE FROM job_runs WHERE rowid IN (
           SELECT rowid FROM job_runs WHERE job_id = ? AND NOT ${IS_OPEN} ORDER BY rowid DESC LIMIT -1 OFFSET ?)`,
      )
      .run(jobId, KEPT_RUNS);
  }

  private where(condition: string, ...values: unknown[]): Run[] {
    return this.database
      .prepare<unknown[], string>(`SELECT record FROM job_runs WHERE ${condition}`)
      .pluck()
      .all(...values)
      .map((record) => JSON.parse(record));
  }
}
