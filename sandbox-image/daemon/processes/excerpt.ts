import type { Log } from './log.ts';
import { isRedrawn, LONGEST_ESCAPE, plainText, wholeLength } from './plain-text.ts';

export interface Excerpt {
  text: string;
  cursor: number;
  truncated: boolean;
  remainingBytes: number;
}

export interface ExcerptRequest {
  from: number;
  maxBytes: number;
  /** More may come, so a character or escape sequence that has only begun is left for the next read. */
  growing: boolean;
}

/** Colours and redrawn lines shrink a lot, so this much is cleaned in the hope that it then fits. */
const WORTH_CLEANING_BYTES = 512 * 1024;
const HEAD_SHARE = 1 / 3;
const LINE_SEARCH_BYTES = 200;
const NEWLINE = 0x0a;

/** Everything from `from`, without its middle if it is too long. */
export function headAndTail(log: Log, request: ExcerptRequest, resumable = true): Excerpt {
  const whole = wholeExcerpt(log, request);
  if (whole) return whole;
  const { from, maxBytes, growing } = request;
  const headEnd = cutBefore(log, from, from + Math.floor(maxBytes * HEAD_SHARE));
  const tailStart = cutAfter(log, headEnd, log.length - (maxBytes - (headEnd - from)));
  const tail = bytesToEnd(log, tailStart, growing);
  const head = plainText(log.slice(from, headEnd));
  const note = `${tailStart - headEnd} bytes left out${resumable ? `, from cursor ${headEnd}` : ''}`;
  return {
    text: `${head}${head === '' || head.endsWith('\n') ? '' : '\n'}[… ${note} …]\n${plainText(tail)}`,
    cursor: tailStart + tail.length,
    truncated: true,
    remainingBytes: 0,
  };
}

/** The next stretch from `from`. Page after page gives all that the log still holds. */
export function page(log: Log, request: ExcerptRequest): Excerpt {
  const { from, maxBytes } = request;
  const { gap } = log;
  // The head may stop within a character or an escape sequence, whose beginning is as good as lost.
  if (gap && from < gap.end && cutBefore(log, from, gap.start) === from) {
    const start = cutAfter(log, from, gap.end);
    const rest = page(log, { ...request, from: start });
    return { ...rest, text: `[… ${start - from} bytes are no longer kept …]\n${rest.text}`, truncated: true };
  }
  const whole = wholeExcerpt(log, request);
  if (whole) return whole;
  let end = cutBefore(log, from, from + maxBytes);
  // A page smaller than one character or escape sequence must still get past it.
  for (let more = 1; end === from && from + maxBytes + more <= log.length; more++) {
    end = cutBefore(log, from, from + maxBytes + more);
  }
  return { text: plainText(log.slice(from, end)), cursor: end, truncated: true, remainingBytes: log.length - end };
}

/** Whether the stretch from `from` to `end` begins by drawing over the line before it. */
export function redrawsLine(log: Log, from: number, end: number): boolean {
  const { gap } = log;
  const start = Math.max(0, from - LONGEST_ESCAPE);
  if (from === 0 || (gap && start < gap.end && end > gap.start)) return false;
  return isRedrawn(log.slice(start, from), log.slice(from, end));
}

/** The position after the last whole character and escape sequence. */
export function wholeEnd(log: Log): number {
  const start = Math.max(0, log.length - LONGEST_ESCAPE);
  return start + wholeLength(log.slice(start, log.length));
}

function wholeExcerpt(log: Log, { from, maxBytes, growing }: ExcerptRequest): Excerpt | undefined {
  if (from < (log.gap?.end ?? 0) || log.length - from > Math.max(maxBytes, WORTH_CLEANING_BYTES)) return undefined;
  const bytes = bytesToEnd(log, from, growing);
  const text = plainText(bytes);
  if (bytes.length > maxBytes && Buffer.byteLength(text) > maxBytes) return undefined;
  return { text, cursor: from + bytes.length, truncated: false, remainingBytes: 0 };
}

function bytesToEnd(log: Log, start: number, growing: boolean): Buffer {
  const bytes = log.slice(start, log.length);
  return growing ? bytes.subarray(0, wholeLength(bytes)) : bytes;
}

/** Where a stretch that begins at `start` can end, at `limit` or shortly before: after a line if there is one near. */
function cutBefore(log: Log, start: number, limit: number): number {
  const { gap } = log;
  const end = Math.min(limit, gap && start < gap.end ? gap.start : log.length);
  if (end <= start) return start;
  const from = Math.max(start, end - LONGEST_ESCAPE);
  const bytes = log.slice(from, end);
  const afterLine = bytes.lastIndexOf(NEWLINE) + 1;
  return from + (afterLine > 0 && bytes.length - afterLine < LINE_SEARCH_BYTES ? afterLine : wholeLength(bytes));
}

/** Where a stretch can begin, near `wanted` and not before `earliest`: at a line if there is one near. */
function cutAfter(log: Log, earliest: number, wanted: number): number {
  const gapEnd = log.gap?.end ?? 0;
  const floor = Math.max(earliest, gapEnd);
  let at = Math.max(wanted, floor);
  const newline = log.slice(at, Math.min(log.length - 1, at + LINE_SEARCH_BYTES)).indexOf(NEWLINE);
  if (newline >= 0) return at + newline + 1;
  // Only the bytes before a position tell whether it lies within an escape sequence.
  if (earliest < gapEnd) at = Math.min(log.length, Math.max(at, gapEnd + LONGEST_ESCAPE));
  const from = Math.max(floor, at - LONGEST_ESCAPE);
  return from + wholeLength(log.slice(from, at));
}
