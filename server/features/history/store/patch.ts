import { isUtf8 } from 'node:buffer';
import { structuredPatch } from 'diff';
import { type Entry, fromByteString } from '../../../../sandbox-image/protocol/history/tree.ts';
import type { Pair } from './compare.ts';
import type { Objects } from './objects.ts';

const MAX_TEXT_BYTES = 4 * 1024 * 1024;
const SEARCH_MS = 1000;
const NO_NEWLINE = '\\ No newline at end of file';

/** One difference in git's patch format. A change that is not to text is described in one line. */
export function patchOf(objects: Objects, { path, before, after }: Pair): string {
  const [old, now] = [before, after].map((entry) => (entry?.type === 'folder' ? undefined : entry));
  if ((!old && !now) || old?.type === 'omitted' || now?.type === 'omitted') return '';
  const [a, b] = ['a', 'b'].map((side) => quoted(`${side}/${fromByteString(path)}`));
  const lines = [`diff --git ${a} ${b}`];
  if (!old) lines.push(`new file mode ${gitMode(now)}`);
  else if (!now) lines.push(`deleted file mode ${gitMode(old)}`);
  else if (gitMode(old) !== gitMode(now)) lines.push(`old mode ${gitMode(old)}`, `new mode ${gitMode(now)}`);
  const [from, to] = [old ? a : '/dev/null', now ? b : '/dev/null'];
  if (partsOf(old) === partsOf(now)) return `${lines.join('\n')}\n`;
  if ([old, now].some((entry) => entry?.type === 'file' && entry.size > MAX_TEXT_BYTES))
    return `${lines.join('\n')}\nFiles ${from} and ${to} differ, and are too large to compare\n`;
  const [oldText, newText] = [textOf(objects, old), textOf(objects, now)];
  if (oldText === undefined || newText === undefined) lines.push(`Binary files ${from} and ${to} differ`);
  else lines.push(`--- ${from}`, `+++ ${to}`, hunksOf(oldText, newText));
  return `${lines.join('\n')}\n`;
}

function partsOf(entry: Entry | undefined): string {
  return entry?.type === 'file' ? entry.parts.join() : entry?.type === 'link' ? `/${entry.target}` : '';
}

function gitMode(entry: Entry | undefined): string {
  return entry?.type === 'file' ? (0o100000 | entry.mode).toString(8) : '120000';
}

/** Quotes an unusual name, so that it cannot pass for a line of the diff. */
function quoted(name: string): string {
  return /[\p{Cc}"\\]/u.test(name) ? JSON.stringify(name) : name;
}

function textOf(objects: Objects, entry: Entry | undefined): string | undefined {
  if (entry?.type === 'link') return fromByteString(entry.target);
  const bytes = Buffer.concat(entry?.type === 'file' ? entry.parts.map((part) => objects.chunk(part)) : []);
  return bytes.includes(0) || !isUtf8(bytes) ? undefined : bytes.toString();
}

function hunksOf(oldText: string, newText: string): string {
  const options = { context: 3, timeout: SEARCH_MS };
  const found = oldText && newText ? structuredPatch('', '', oldText, newText, '', '', options) : undefined;
  const range = (start: number, count: number): string => `${count === 0 ? start - 1 : start},${count}`;
  return (found?.hunks ?? [replaceAllLines(oldText, newText)])
    .map((hunk) => {
      const header = `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`;
      return `${header}\n${hunk.lines.join('\n')}`;
    })
    .join('\n');
}

/** A diff that replaces every line: for a file that is new, removed, or too changed for common lines to be found. */
function replaceAllLines(oldText: string, newText: string): ReturnType<typeof structuredPatch>['hunks'][number] {
  const side = (sign: string, text: string): { count: number; lines: string[] } => {
    const lines = text === '' ? [] : text.replace(/\n$/, '').split('\n');
    const ending = text === '' || text.endsWith('\n') ? [] : [NO_NEWLINE];
    return { count: lines.length, lines: lines.map((line) => sign + line).concat(ending) };
  };
  const [old, now] = [side('-', oldText), side('+', newText)];
  return { oldStart: 1, oldLines: old.count, newStart: 1, newLines: now.count, lines: old.lines.concat(now.lines) };
}
