import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { type Step, tidy, undo } from './steps.ts';

const TIDY = '.tidy';
const UNDO = '.undo';
/** A file written this long after a commit began was written by someone else, and their work stays. */
const COMMIT_WINDOW_MS = 10_000;

/** Says what the next daemon must do about one change if this one is killed: tidy up, or first take it back. */
export class JournalEntry {
  private state = TIDY;

  constructor(private readonly stem: string) {}

  get isCommitting(): boolean {
    return this.state === UNDO;
  }

  write(steps: Step[]): void {
    writeFileSync(this.stem + TIDY, JSON.stringify(steps));
  }

  beginCommit(): void {
    utimesSync(this.stem + TIDY, new Date(), new Date());
    this.enter(UNDO);
  }

  endCommit(): void {
    this.enter(TIDY);
  }

  remove(): void {
    rmSync(this.stem + this.state, { force: true });
  }

  private enter(state: string): void {
    renameSync(this.stem + this.state, this.stem + state);
    this.state = state;
  }
}

/** Clears up after a daemon that was killed in the middle of a change. */
export function recover(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
    for (const name of readdirSync(folder)) {
      if (name.endsWith(TIDY) || name.endsWith(UNDO)) recoverEntry(join(folder, name));
    }
  } catch (error) {
    // A full disk must not keep the daemon from starting: it takes the daemon to make room.
    console.error(error);
  }
}

function recoverEntry(entry: string): void {
  const steps = stepsIn(entry);
  if (entry.endsWith(UNDO)) {
    const latest = lstatSync(entry).mtimeMs + COMMIT_WINDOW_MS;
    for (const step of steps.toReversed()) {
      const inPlace = step.kind === 'overwrite' || step.kind === 'append';
      if (inPlace && !existsSync(step.path)) continue;
      if ((lstatSync(step.path, { throwIfNoEntry: false })?.mtimeMs ?? 0) <= latest) undo(step);
    }
  }
  rmSync(entry);
  steps.forEach(tidy);
}

function stepsIn(entry: string): Step[] {
  try {
    return JSON.parse(readFileSync(entry, 'utf8'));
  } catch {
    // Torn while it was being written, which is before anything else happens.
    return [];
  }
}
