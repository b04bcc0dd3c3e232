import { CONTENT_CHARACTERS, fittingHead, fittingTail } from '../../result-budget.ts';
import { countNewlines, sharedEnds, skipLines, splitLines, startOfLine, toLf, withoutEnding } from './lines.ts';

const CONTEXT_LINES = 3;
const DIFF_TIMEOUT_MS = 250;
const LONG_LINE = 2000;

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
  const hunks = structuredPatch(name, name, before, after, '', '', options)?.hunks ?? [wholesale(before, after)];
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
  const removed = splitLines(before).map((line) => `-${withoutEnding(line)}`);
  const added = splitLines(after).map((line) => `+${withoutEnding(line)}`);
  return { oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines: removed.concat(added) };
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
