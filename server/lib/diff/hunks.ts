import { structuredPatch } from 'diff';

const NO_NEWLINE = '\\ No newline at end of file';

/** The hunks of a unified diff. Undefined if the common lines are not found within the time. */
export function searchHunks(oldText: string, newText: string, timeoutMs: number): string | undefined {
  if (!oldText || !newText) return replaceAllLines(oldText, newText);
  return structuredPatch('', '', oldText, newText, '', '', { context: 3, timeout: timeoutMs })
    ?.hunks.map(({ oldStart, oldLines, newStart, newLines, lines }) => {
      return `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@\n${lines.join('\n')}`;
    })
    .join('\n');
}

/** A hunk that replaces every line: for a file that is new, removed, or too changed for common lines to be found. */
export function replaceAllLines(oldText: string, newText: string): string {
  const side = (sign: string, text: string): { count: number; body: string } => {
    if (text === '') return { count: 0, body: '' };
    const lines = text.replace(/\n$/, '').split('\n');
    const ending = text.endsWith('\n') ? '' : `\n${NO_NEWLINE}`;
    return { count: lines.length, body: `\n${sign}${lines.join(`\n${sign}`)}${ending}` };
  };
  const [old, now] = [side('-', oldText), side('+', newText)];
  return `@@ -${range(1, old.count)} +${range(1, now.count)} @@${old.body}${now.body}`;
}

function range(start: number, count: number): string {
  return `${count === 0 ? start - 1 : start},${count}`;
}
