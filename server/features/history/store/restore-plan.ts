import { setImmediate } from 'node:timers/promises';
import {
  encodeFrame,
  FRAME,
  MAX_LISTED_PROBLEMS,
  messageFrame,
  type RestoreStep,
} from '../../../../sandbox-image/protocol/history/frames.ts';
import { fromByteString, MAX_DEPTH, sameParts } from '../../../../sandbox-image/protocol/history/tree.ts';
import type { HeldPaths } from '../model.ts';
import { asFolder, differingChildren, entryAt, type Pair } from './compare.ts';
import { isGitLock } from './git-locks.ts';
import type { Objects } from './objects.ts';

const BATCH_BYTES = 512 * 1024;
const STEPS_AT_ONCE = 500;

export interface PlanSummary {
  written: number;
  removed: number;
  problemCount: number;
  problems: string[];
}

/**
 * The steps that turn the workspace as it is (`before`) into a checkpoint (`after`). They are generated while being
 * sent.
 */
export class RestorePlan {
  readonly summary: PlanSummary = { written: 0, removed: 0, problemCount: 0, problems: [] };
  private readonly whole: Pair;
  private readonly frames: Generator<Buffer>;
  private readonly chosen: Set<string>;
  /** The ancestor folders of the chosen paths. */
  private readonly ways = new Set<string>();

  constructor(
    private readonly objects: Objects,
    private readonly now: string,
    private readonly target: string,
    paths: string[],
    /** These stay as they are. */
    private readonly spared: string[] = [],
  ) {
    this.chosen = new Set(paths);
    for (const path of paths) for (const folder of foldersAbove(path)) this.ways.add(folder);
    this.whole = { path: '', before: objects.top(now), after: objects.top(target) };
    this.frames = this.encode(this.whole);
  }

  /** The next part of the encoded plan. It is empty once all is sent. */
  nextBytes(): Buffer {
    const batch: Buffer[] = [];
    for (let size = 0; size < BATCH_BYTES; ) {
      const { done, value } = this.frames.next();
      if (done) break;
      batch.push(value);
      size += value.length;
    }
    return Buffer.concat(batch);
  }

  /** An open path counts if the plan changes it or anything in it. A stale one counts if the restore covers it. */
  async replacedAmong({ open, stale }: HeldPaths): Promise<string[]> {
    const replaced = new Set<string>();
    let steps = 0;
    for (const path of new Set(stale)) {
      const isChosen = this.ways.has(path) || [path, ...foldersAbove(path)].some((each) => this.chosen.has(each));
      if (isChosen && entryAt(this.objects, this.now, path)?.type !== 'omitted') replaced.add(path);
      if (++steps % 20 === 0) await setImmediate();
    }
    const held = new Set(open);
    if (held.size === 0) return [...replaced];
    // Another plan is walked, because a walk adds to its plan's summary.
    const trial = new RestorePlan(this.objects, this.now, this.target, [...this.chosen], this.spared);
    for (const step of trial.select(this.whole)) {
      if (step.do === 'write' || step.do === 'remove')
        for (const path of [step.path, ...foldersAbove(step.path)]) if (held.has(path)) replaced.add(path);
      if (++steps % STEPS_AT_ONCE === 0) await setImmediate();
    }
    return [...replaced];
  }

  private *encode(whole: Pair): Generator<Buffer> {
    for (const step of this.select(whole)) {
      yield messageFrame(FRAME.step, step);
      if (step.do === 'write' || step.do === 'chmod') this.summary.written++;
      if (step.do === 'remove') this.summary.removed++;
      if (step.do === 'write' && step.entry.type === 'file')
        for (const part of step.entry.parts) yield encodeFrame(FRAME.chunk, this.objects.chunk(part));
    }
    yield messageFrame(FRAME.step, { do: 'finish' } satisfies RestoreStep);
  }

  /** Folders on the way to a chosen path are made if they are missing, and otherwise stay as they are. */
  private *select(pair: Pair): Generator<RestoreStep> {
    const { path, before, after } = pair;
    if (this.chosen.has(path)) return yield* this.restore(pair);
    if (!this.ways.has(path) || this.isUncovered(pair)) return;
    const inner = differingChildren(this.objects, pair);
    if (!inner.some((child) => this.chosen.has(child.path) || this.ways.has(child.path))) return;
    if (before?.type === 'file' || before?.type === 'link') yield { do: 'remove', path, was: before };
    yield { do: 'enter', path };
    for (const child of inner) yield* this.select(child);
    yield { do: 'leave', path, mode: asFolder(before) ? undefined : asFolder(after)?.mode };
  }

  private *restore(pair: Pair): Generator<RestoreStep> {
    if (this.spared.includes(pair.path) || this.isUncovered(pair)) return;
    const { path, before, after } = pair;
    const was = before?.type === 'file' || before?.type === 'link' ? before : undefined;
    // Git's locks are not brought back, because the command that would remove them has ended.
    const entry = (after?.type === 'file' && !isGitLock(path)) || after?.type === 'link' ? after : undefined;
    if (was && !entry) yield { do: 'remove', path, was };
    if (asFolder(before) || asFolder(after)) {
      yield { do: 'enter', path };
      for (const child of differingChildren(this.objects, pair)) yield* this.restore(child);
      const mode = asFolder(after)?.mode;
      yield { do: 'leave', path, mode: mode === asFolder(before)?.mode ? undefined : mode, remove: !asFolder(after) };
    }
    if (was?.type === 'file' && entry?.type === 'file' && sameParts(was.parts, entry.parts)) {
      if (was.mode !== entry.mode) yield { do: 'chmod', path, mode: entry.mode };
    } else if (entry) yield { do: 'write', path, entry, was };
  }

  /**
   * Whether either side leaves the path out. A restore never touches such a path, because no checkpoint could bring it
   * back.
   */
  private isUncovered({ path, before, after }: Pair): boolean {
    if (before?.type !== 'omitted') return after?.type === 'omitted';
    if (after && after.type !== 'omitted' && this.summary.problemCount++ < MAX_LISTED_PROBLEMS) {
      this.summary.problems.push(
        `${fromByteString(path).slice(0, 300)} is now something that checkpoints leave out. Move or delete it, then restore again.`,
      );
    }
    return true;
  }
}

/** From the top folder, which has no name, down. No tree is deeper than `MAX_DEPTH`, so deeper ones are left out. */
function foldersAbove(path: string): string[] {
  const folders = [''];
  for (let end = path.indexOf('/'); end >= 0 && folders.length <= MAX_DEPTH + 1; end = path.indexOf('/', end + 1))
    folders.push(path.slice(0, end));
  return folders;
}
