import { BerthError } from '../../../protocol/errors.ts';
import { countNewlines, endingOf, sharedEnds, splitLines, toLf, withoutEnding } from './lines.ts';
import { describeNearest, listLines } from './nearest.ts';

export interface Edit {
  oldString: string;
  newString: string;
  occurrences: number;
}

/** Applies one edit. LF and CRLF match each other, and the file's own endings are what gets written. */
export function replaceIn(text: string, edit: Edit, label: string): string {
  const plain = toLf(text);
  const oldString = toLf(edit.oldString);
  const newString = toLf(edit.newString);
  const starts = findMatches(plain, oldString, edit.occurrences, label);
  const locate = offsetsIn(text);
  const lastNewline = text.lastIndexOf('\n');
  let result = '';
  let copied = 0;
  let newline = -1;
  for (const plainStart of starts) {
    const start = locate(plainStart);
    const end = locate(plainStart + oldString.length);
    if (newline < end) newline = end > lastNewline ? lastNewline : text.indexOf('\n', end);
    const lineEnding = text[newline - 1] === '\r' ? '\r\n' : '\n';
    result += text.slice(copied, start) + withEndingsOf(text.slice(start, end), newString, lineEnding);
    copied = end;
  }
  return result + text.slice(copied);
}

function findMatches(text: string, wanted: string, expected: number, label: string): number[] {
  const starts: number[] = [];
  // "aa" is in "aaa" twice for an edit that has to be the only one.
  const stride = expected === 1 ? 1 : wanted.length;
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + stride)) starts.push(at);
  if (starts.length === expected) return starts;
  if (starts.length === 0) {
    const nearest = describeNearest(text.split('\n'), wanted.replace(/\n$/, '').split('\n'));
    throw new BerthError('E_CONFLICT', `${label}: old_string was not found, so nothing was changed. ${nearest}`);
  }
  const lines = starts.slice(0, 21).map((start) => countNewlines(text, 0, start) + 1);
  throw new BerthError(
    'E_CONFLICT',
    `${label}: old_string was found ${starts.length === 1 ? 'once' : `${starts.length} times`} (${listLines(lines)}) where ${expected} was expected, so nothing was changed. Include more of the text around it, or set expected_occurrences.`,
  );
}

/** Turns rising offsets in the LF form of `text` into offsets in `text` itself. */
function offsetsIn(text: string): (plainOffset: number) => number {
  let dropped = 0;
  let next = text.indexOf('\r\n');
  return (plainOffset) => {
    while (next >= 0 && next - dropped < plainOffset) {
      dropped++;
      next = text.indexOf('\r\n', next + 2);
    }
    return plainOffset + dropped;
  };
}

/** A line that the edit keeps has its own ending still, and a new one takes that of the line it replaces. */
function withEndingsOf(matched: string, replacement: string, lineEnding: string): string {
  if (!replacement.includes('\n') || (lineEnding === '\n' && !matched.includes('\r\n'))) return replacement;
  const oldLines = splitLines(matched);
  const newLines = splitLines(replacement);
  const { head, tail } = sharedEnds(oldLines.map(toLf), newLines);
  const changed = oldLines.slice(head, oldLines.length - tail);
  const kept = new Map(changed.map((line) => [toLf(line), line]));
  const middle = newLines.slice(head, newLines.length - tail).map((line, index) => {
    if (!line.endsWith('\n')) return line;
    if (toLf(changed[index] ?? '') === line) return changed[index];
    const neighbour = changed[index] ?? changed.at(-1) ?? oldLines[head - 1] ?? oldLines[head];
    return kept.get(line) ?? withoutEnding(line) + (endingOf(neighbour) || lineEnding);
  });
  return [...oldLines.slice(0, head), ...middle, ...oldLines.slice(oldLines.length - tail)].join('');
}
