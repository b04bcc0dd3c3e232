import { BerthError } from '../errors.ts';

export interface HunkLine {
  kind: ' ' | '-' | '+';
  text: string;
  /** Marked `\ No newline at end of file`. */
  unterminated?: boolean;
}

export interface Hunk {
  lines: HunkLine[];
  /** Where a unified diff says the old lines start, from 0. A hint: the file may have shifted since. */
  index?: number;
  /** Lines that come before the hunk, in order, from `@@ class Name`. */
  anchors: string[];
  atEnd?: boolean;
}

export interface FilePatch {
  action: 'add' | 'update' | 'delete';
  path: string;
  moveTo?: string;
  executable?: boolean;
  hunks: Hunk[];
}

/** Editors and models drop the space of an empty context line, so an empty line is one. */
export function hunkLineOf(line: string): HunkLine | undefined {
  const kind = line[0] ?? ' ';
  return kind === ' ' || kind === '-' || kind === '+' ? { kind, text: line.slice(1) } : undefined;
}

/** Models close a header as they opened it (`*** Add File: a ***`, `+++ a +++`), and put names in quotes or bold. */
export function undecorated(name: string): string {
  const bare = name
    .trim()
    .replace(/(?<!\*)\*{3,}$|\s(-{3}|\+{3})$/, '')
    .trimEnd();
  return /^(["'`]|\*\*)(.+)\1$/.exec(bare)?.[2] ?? bare;
}

export function malformed(lines: string[], index: number, problem: string): BerthError {
  const shown = JSON.stringify((lines[index] ?? '').slice(0, 200));
  return new BerthError(
    'E_INVALID_ARGUMENT',
    `Line ${index + 1} of the patch, ${shown}, ${problem} Nothing was changed.`,
  );
}

export const UNMARKED_LINE = 'is not a hunk line. Each starts with a space (context), "-" or "+".';
