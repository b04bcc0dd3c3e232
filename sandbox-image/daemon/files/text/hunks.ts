import { BerthError } from '../../../protocol/errors.ts';
import type { Hunk, HunkLine } from '../../../protocol/patch/model.ts';
import { endingOf, splitLines, withoutEnding } from './lines.ts';
import { describeNearest, listLines } from './nearest.ts';

/** Applies one file's hunks. Lines that stay keep their bytes, and added ones end as their neighbours do. */
export function applyHunks(text: string, hunks: Hunk[], name: string): string {
  const lines = splitLines(text);
  const locator = new HunkLocator(lines.map(withoutEnding));
  const removed = new Set<number>();
  const added = new Map<number, string[]>();
  const usualEnding = endingOf(lines.at(-1)) || endingOf(lines.at(-2)) || '\n';
  let terminated = text === '' || text.endsWith('\n');

  for (const [number, hunk] of hunks.entries()) {
    const label = `Hunk ${number + 1} of ${hunks.length} for ${name}`;
    let index = locator.locate(hunk, label);
    for (const line of hunk.lines) {
      if (line.kind === '+') {
        const ending = endingOf(lines[index - 1] ?? lines[index]) || usualEnding;
        if (!added.has(index)) added.set(index, []);
        added.get(index)?.push(line.text + ending);
        continue;
      }
      if (line.kind === '-' && removed.has(index)) {
        throw conflict(`${label} changes line ${index + 1}, as an earlier hunk does.`, 'Join the two.');
      }
      if (line.kind === '-') removed.add(index);
      index++;
    }
    if (index === lines.length && hunk.lines.some((line) => line.unterminated)) {
      terminated = !hunk.lines.findLast((line) => line.kind !== '-')?.unterminated;
    }
  }

  const result: string[] = [];
  for (let index = 0; index <= lines.length; index++) {
    for (const line of added.get(index) ?? []) result.push(line);
    const line = lines[index];
    if (line !== undefined && !removed.has(index)) result.push(endingOf(line) ? line : line + usualEnding);
  }
  return terminated ? result.join('') : withoutEnding(result.join(''));
}

/** Finds where each hunk belongs, in order. White space at the end of a line may differ; indentation may not. */
class HunkLocator {
  private readonly places = new Map<string, number[]>();
  private cursor = 0;
  /** How far the last hunk lay from where it said. */
  private drift = 0;

  constructor(private readonly lines: string[]) {
    lines.forEach((line, index) => {
      const places = this.places.get(line.trimEnd());
      if (places) places.push(index);
      else this.places.set(line.trimEnd(), [index]);
    });
  }

  locate(hunk: Hunk, label: string): number {
    const old = hunk.lines.filter((line) => line.kind !== '+');
    const anchor = this.findAnchor(hunk.anchors, label);
    const start = old.length > 0 ? this.choose(hunk, old, anchor, label) : this.insertionPoint(hunk, anchor, label);
    if (hunk.index !== undefined) this.drift = start - hunk.index;
    this.cursor = start + old.length;
    return start;
  }

  private findAnchor(anchors: string[], label: string): number | undefined {
    let found: number | undefined;
    for (const anchor of anchors) {
      const tests = [(line: string) => line.trim() === anchor, (line: string) => line.includes(anchor)];
      // A later hunk may repeat the anchor of the one before it.
      const starts = found === undefined ? [this.cursor, 0] : [found + 1];
      found = undefined;
      for (const test of tests) for (const start of starts) found ??= this.firstFrom(start, test);
      if (found === undefined) {
        throw conflict(
          `${label} comes after "${anchor.slice(0, 200)}", which was not found.`,
          describeNearest(this.lines, [anchor]),
        );
      }
    }
    return found;
  }

  private firstFrom(start: number, test: (line: string) => boolean): number | undefined {
    for (let index = start; index < this.lines.length; index++) if (test(this.lines[index] as string)) return index;
    return undefined;
  }

  private insertionPoint(hunk: Hunk, anchor: number | undefined, label: string): number {
    if (hunk.index === undefined) return anchor === undefined || hunk.atEnd ? this.lines.length : anchor + 1;
    if (hunk.index + this.drift <= this.lines.length) return Math.max(0, hunk.index + this.drift);
    throw conflict(`${label} adds after line ${hunk.index}, past the end.`, `The file has ${this.lines.length} lines.`);
  }

  private choose(hunk: Hunk, old: HunkLine[], anchor: number | undefined, label: string): number {
    const wanted = old.map((line) => line.text);
    const expected = hunk.index === undefined ? undefined : hunk.index + this.drift;
    const isExact = (start: number): boolean => wanted.every((line, index) => this.lines[start + index] === line);
    if (expected !== undefined && isExact(expected)) return expected;

    let starts = this.matches(wanted).filter((start) => start >= (anchor ?? 0));
    if (starts.length === 0) throw conflict(`${label} does not match the file.`, describeNearest(this.lines, wanted));
    const prefer = (test: (start: number) => boolean): void => {
      if (starts.some(test)) starts = starts.filter(test);
    };
    if (hunk.atEnd) prefer((start) => start + wanted.length === this.lines.length);
    if (anchor === undefined || anchor < this.cursor) prefer((start) => start >= this.cursor);
    if (expected !== undefined) {
      return starts.reduce((best, start) => (Math.abs(start - expected) < Math.abs(best - expected) ? start : best));
    }
    if (anchor === undefined) prefer(isExact);
    if (starts.length === 1 || anchor !== undefined) return starts[0] as number;
    throw conflict(
      `${label} matches in ${starts.length} places (${listLines(starts.map((start) => start + 1))}).`,
      'Give it more context lines.',
    );
  }

  /** Only the places of the hunk's rarest line are tried. */
  private matches(wanted: string[]): number[] {
    const keys = wanted.map((line) => line.trimEnd());
    const places = keys.map((key) => this.places.get(key) ?? []);
    const rarest = places.reduce((a, b) => (b.length < a.length ? b : a));
    const offset = places.indexOf(rarest);
    return rarest
      .map((place) => place - offset)
      .filter((start) => keys.every((key, index) => this.lines[start + index]?.trimEnd() === key));
  }
}

function conflict(problem: string, advice: string): BerthError {
  return new BerthError('E_CONFLICT', `${problem} No file was changed. ${advice}`);
}
