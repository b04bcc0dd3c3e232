import { BerthError } from '../../../protocol/errors.ts';
import { fittingHead, fittingTail } from '../../result-budget.ts';
import { countLines, countNewlines, skipLines, startOfLine } from './lines.ts';

export interface Range {
  startLine: number;
  startColumn: number;
  endLine: number;
}

/** As much of what was asked for as one result holds. */
export interface Page {
  text: string;
  startLine?: number;
  startColumn?: number;
  endLine?: number;
  truncated: boolean;
  nextLine?: number;
  nextColumn?: number;
}

/** `rest` begins at the range's start. The page ends on a whole line, unless its first line alone is too long. */
export function pageFrom(rest: string, { startLine, startColumn, endLine }: Range): Page {
  const wanted = endLine === Infinity ? rest : rest.slice(0, skipLines(rest, endLine - startLine + 1));
  const fitting = fittingHead(wanted);
  const truncated = fitting.length < wanted.length;
  const text = truncated ? fitting.slice(0, fitting.lastIndexOf('\n') + 1) || fitting : fitting;
  const page: Page = { text, startLine, endLine: startLine + countLines(text) - 1, truncated };
  if (startColumn > 1) page.startColumn = startColumn;
  if (truncated) page.nextLine = startLine + countNewlines(text);
  if (truncated && !text.endsWith('\n')) page.nextColumn = startColumn + text.length;
  return page;
}

/** The last `count` lines. Where they are too many for one result, the end is what stays. */
export function lastLines(text: string, count: number): Page {
  let start = text.length;
  for (let left = count; left > 0 && start > 0; left--) start = startOfLine(text, start - 1);
  const fitting = fittingTail(text.slice(start));
  if (fitting.length === text.length - start) return { text: fitting, truncated: false };
  return { text: fitting.slice(fitting.indexOf('\n') + 1) || fitting, truncated: true };
}

export function pastTheEnd(name: string, startLine: number, totalLines: number): BerthError {
  return new BerthError(
    'E_INVALID_ARGUMENT',
    `start_line is ${startLine}, but ${name} ends at line ${totalLines}. tail reads the last lines.`,
  );
}

export function pastTheLine(name: string, { startLine, startColumn }: Range): BerthError {
  return new BerthError(
    'E_INVALID_ARGUMENT',
    `Line ${startLine} of ${name} ends before column ${startColumn}. Pass a smaller start_column, or none.`,
  );
}
