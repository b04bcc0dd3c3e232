export type LineEnding = 'lf' | 'crlf' | 'mixed' | 'none';

export function lineEndingOf(text: string): LineEnding {
  if (!text.includes('\r\n')) return text.includes('\n') ? 'lf' : 'none';
  return /(?<!\r)\n/.test(text) ? 'mixed' : 'crlf';
}

export function toLf(text: string): string {
  return text.replaceAll('\r\n', '\n');
}

export function countNewlines(text: string, start = 0, end = text.length): number {
  let count = 0;
  for (let at = text.indexOf('\n', start); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

export function countLines(text: string): number {
  return countNewlines(text) + (text === '' || text.endsWith('\n') ? 0 : 1);
}

/** Where the text goes on after `count` lines from `start`, or its end. */
export function skipLines(text: string, count: number, start = 0): number {
  let offset = start;
  for (let left = count; left > 0 && offset < text.length; left--)
    offset = text.indexOf('\n', offset) + 1 || text.length;
  return offset;
}

export function startOfLine(text: string, offset: number): number {
  return offset <= 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
}

/** Lines with their endings. */
export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function endingOf(line: string | undefined): string {
  if (!line?.endsWith('\n')) return '';
  return line.endsWith('\r\n') ? '\r\n' : '\n';
}

export function withoutEnding(line: string): string {
  return line.slice(0, line.length - endingOf(line).length);
}

/** How many items two sequences share at their start, and then how many of the rest at their end. */
export function sharedEnds(a: ArrayLike<string>, b: ArrayLike<string>): { head: number; tail: number } {
  const most = Math.min(a.length, b.length);
  let head = 0;
  while (head < most && a[head] === b[head]) head++;
  let tail = 0;
  while (tail < most - head && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return { head, tail };
}
