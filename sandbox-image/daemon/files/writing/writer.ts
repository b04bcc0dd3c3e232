import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { BerthError } from '../../../protocol/errors.ts';
import type { WorkspacePaths } from '../../paths.ts';
import { explainSystemError } from '../../system-errors.ts';
import { JournalEntry, recover } from './journal.ts';
import { PathLocks } from './locks.ts';
import { type FileChange, isStale, type Plan, plan, stage } from './staging.ts';
import { commit, tidy, undo } from './steps.ts';

export type { FileChange };

/**
 * Changes files so that neither a full disk nor a killed daemon leaves one torn, or some changed and others not.
 * A daemon has one, since its locks only hold among those who share it.
 */
export class FileWriter {
  readonly locks = new PathLocks();
  private readonly journal: string;

  constructor(
    private readonly paths: WorkspacePaths,
    stateDir: string,
  ) {
    this.journal = join(stateDir, 'changes');
    recover(this.journal);
  }

  /** Locks one file and replaces its content, making parent folders as needed. */
  write(path: string, content: NonNullable<FileChange['content']>): Promise<void> {
    return this.locks.hold([path], () => this.apply([{ path, content }]));
  }

  /** Makes all the changes or none. The caller holds the locks, from before it read what it based them on. */
  async apply(changes: FileChange[]): Promise<void> {
    const stem = join(this.journal, randomBytes(6).toString('hex'));
    const plans = changes.map((change, index) => plan(change, this.paths.display(change.path), `${stem}-${index}`));
    const entry = new JournalEntry(stem);
    const [first] = plans;
    if (!first) return;
    const isOneRename = plans.length === 1 && first.step.kind !== 'overwrite' && first.step.kind !== 'append';
    try {
      this.record(entry, plans, isOneRename);
      for (const each of plans) await stage(each).catch((error) => this.fail(error, each));
      for (const each of plans) this.requireFresh(each);
      if (isOneRename) this.commitOne(first, true);
      else this.commitAll(entry, plans);
    } finally {
      // If even taking back failed, the backups and the entry stay for the next daemon to try.
      if (!entry.isCommitting) {
        for (const { step } of plans.toReversed()) tidy(step);
        entry.remove();
      }
    }
  }

  private record(entry: JournalEntry, plans: Plan[], isOneRename: boolean): void {
    try {
      mkdirSync(this.journal, { recursive: true });
      entry.write(plans.map(({ step }) => step));
    } catch (error) {
      // One rename is safe by itself; its entry only serves to clear away a staged file.
      if (!isOneRename) this.fail(error, plans[0] as Plan);
    }
  }

  private requireFresh(each: Plan): void {
    if (!isStale(each)) return;
    const name = this.paths.display(each.step.path);
    throw new BerthError('E_CONFLICT', `Another program changed ${name} meanwhile. Nothing was written; try again.`);
  }

  private commitAll(entry: JournalEntry, plans: Plan[]): void {
    const begun: Plan[] = [];
    entry.beginCommit();
    try {
      for (const each of plans) {
        begun.push(each);
        this.commitOne(each, false);
      }
    } catch (error) {
      for (const { step } of begun.toReversed()) undo(step);
      entry.endCommit();
      throw error;
    }
    entry.endCommit();
  }

  private commitOne(each: Plan, alone: boolean): void {
    try {
      commit(each.step, alone);
    } catch (error) {
      this.fail(error, each);
    }
  }

  /** Errors name the file that was meant, never its staged copy. */
  private fail(error: unknown, { step }: Plan): never {
    throw explainSystemError(error, this.paths.display(step.path));
  }
}
