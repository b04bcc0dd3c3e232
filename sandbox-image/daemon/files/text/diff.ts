import { CONTENT_CHARACTERS, fittingHead, fittingTail } from '../../result-budget.ts';
import {
  countLines,
  countNewlines,
  sharedEnds,
  skipLines,
  splitLines,
  startOfLine,
  toLf,
  withoutEnding,
} from './lines.ts';

const CONTEXT_LINES = 3;
const DIFF_TIMEOUT_MS = 250;
const LONG_LINE = 2000;
/** More could not be compared in time, and each takes some 100 bytes. */
const MOST_COMPARED_LINES = 500_000;

/** A unified diff for reading: with LF endings, and its middle left out if one result cannot hold it. */
export async function describeChange(
  name: string,
  oldText: string,
  newText: string,
): Promise<{ diff: string; truncated: boolean }> {
  if (oldText === newText) return { diff: '', truncated: false };
  const { before, after, skippedLines } = changedPart(toLf(oldText), toLf(newText));
  const { structuredPatch } = await import('diff');
  const options = { context: CONTEXT_LINES, timeout: DIFF_TIMEOUT_MS };
  const isComparable = countLines(before) + countLines(after) <= MOST_COMPARED_LINES;
  const patch = isComparable ? structuredPatch(name, name, before, after, '', '', options) : undefined;
  const hunks = patch?.hunks ?? [wholesale(before, after)];
  const body = hunks.map(({ oldStart, oldLines, newStart, newLines, lines }) => {
    const range = (start: number, count: number): string => `${start + skippedLines - (count ? 0 : 1)},${count}`;
    return `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@\n${lines.join('\n')}\n`;
  });
  const diff = `--- a/${name}\n+++ b/${name}\n${body.join('')}`;
  if (fittingHead(diff).length === diff.length) return { diff, truncated: false };
  return { diff: shorten(diff), truncated: true };
}

/** Comparing only the lines from the first change to the last keeps a small edit to a large file quick. */
function changedPart(before: string, after: string): { before: string; after: string; skippedLines: number } {
  const { head, tail } = sharedEnds(before, after);
  let start = startOfLine(before, head);
  for (let line = 0; line < CONTEXT_LINES; line++) start = startOfLine(before, start - 1);
  const unchanged = before.length - skipLines(before, CONTEXT_LINES + 1, before.length - tail);
  return {
    before: before.slice(start, before.length - unchanged),
    after: after.slice(start, after.length - unchanged),
    skippedLines: countNewlines(before, 0, start),
  };
}

function wholesale(
  before: string,
  after: string,
): { oldStart: number; oldLines: number; newStart: number; newLines: number; lines: string[] } {
  const removed = outerLines(before).map((line) => `-${withoutEnding(line)}`);
  const added = outerLines(after).map((line) => `+${withoutEnding(line)}`);
  const [oldLines, newLines] = [countLines(before), countLines(after)];
  return { oldStart: 1, oldLines, newStart: 1, newLines, lines: removed.concat(added) };
}

/** Leaves out lines so far from both ends that `shorten` would drop them anyway. */
function outerLines(text: string): string[] {
  const inner = countLines(text) - 2 * CONTENT_CHARACTERS;
  if (inner <= 0) return splitLines(text);
  const innerStart = skipLines(text, CONTENT_CHARACTERS);
  return splitLines(text.slice(0, innerStart) + text.slice(skipLines(text, inner, innerStart)));
}

function shorten(diff: string): string {
  const lines = diff.split('\n');
  const brief = lines
    .map((line, index) => {
      if (line.length <= LONG_LINE) return line;
      // A minified line is shown where it differs from its counterpart.
      const other = lines[line.startsWith('-') ? index + 1 : index - 1] ?? '';
      const start = Math.max(1, sharedEnds(line.slice(1), other.slice(1)).head - 100);
      return `${line[0]}${start > 1 ? '…' : ''}${line.slice(start, start + 400)}…`;
    })
    .join('\n');
  if (fittingHead(brief).length === brief.length) return brief;
  return `${fittingHead(brief, CONTENT_CHARACTERS / 2)}\n…\n${fittingTail(brief, CONTENT_CHARACTERS / 2)}`;
}
