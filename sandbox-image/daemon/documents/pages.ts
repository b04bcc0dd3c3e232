import type { DocumentReading } from '../../protocol/documents.ts';
import { BerthError } from '../../protocol/errors.ts';
import { CONTENT_CHARACTERS, fittingHead } from '../result-budget.ts';

const PAGE_CHARACTERS = 24_000;
/** Scanned pages are slow to read and short, so time may run out before room does. */
const READING_MS = 25_000;

export interface PagedDocument {
  format: DocumentReading['format'];
  totalPages: number;
  /** Pages count from 1. */
  page(number: number): Promise<string> | string;
  sheets?: DocumentReading['sheets'];
  /** What is not read in the file as a whole. Every result ends with it. */
  caveat?: string;
}

/** For formats that have no pages of their own. Pages break between lines, and within one only if it fills a page. */
export function paginate(text: string): string[] {
  const pages: string[] = [];
  for (let start = 0; start < text.length || pages.length === 0; ) {
    const head = fittingHead(text.slice(start, start + PAGE_CHARACTERS + 1), PAGE_CHARACTERS);
    const isLast = start + head.length === text.length;
    const length = isLast ? head.length : head.lastIndexOf('\n') + 1 || head.length;
    pages.push(head.slice(0, length));
    start += length;
  }
  return pages;
}

export function documentOf(format: PagedDocument['format'], pages: string[]): PagedDocument {
  return { format, totalPages: pages.length, page: (number) => pages[number - 1] as string };
}

export async function readPages(document: PagedDocument, typed: string, name: string): Promise<DocumentReading> {
  const { format, totalPages, sheets, caveat = '' } = document;
  const deadline = Date.now() + READING_MS;
  const sheet = sheets?.find((each) => each.name.trim().toLowerCase() === typed.trim().toLowerCase());
  const wanted = parsePages(sheet?.pages ?? typed, document, name);
  let left = CONTENT_CHARACTERS - JSON.stringify([sheets, caveat]).length;
  let text = '';
  let shown = 0;
  let isCut = false;
  for (const number of wanted) {
    const page = `--- page ${number} of ${totalPages} ---\n${(await document.page(number)).trimEnd()}\n`;
    const fitting = fittingHead(page, Math.max(left, 0));
    if (fitting !== page && shown > 0) break;
    isCut = fitting !== page;
    text += isCut ? `${fitting}\n[The rest of this page does not fit in a result. A command can extract it.]\n` : page;
    left -= JSON.stringify(page).length;
    shown++;
    if (Date.now() > deadline) break;
  }
  if (caveat) text += `${caveat}\n`;
  const nextPages = describePages(wanted.slice(shown)) || undefined;
  return { format, text, totalPages, truncated: isCut || nextPages !== undefined, nextPages, sheets };
}

/** Reads `3`, `2-5`, `7-` and lists of those. An end past the last page means the last. */
export function parsePages(
  typed: string,
  { totalPages, sheets }: Pick<PagedDocument, 'totalPages' | 'sheets'>,
  name: string,
): number[] {
  const numbers = new Set<number>();
  const parts = typed.split(',').filter((part) => part.trim());
  for (const part of parts.length > 0 ? parts : ['1-']) {
    const [, from, dash, to] = /^\s*(\d+)\s*(?:([-–])\s*(\d+)?\s*)?$/.exec(part) ?? [];
    const first = Number(from);
    const last = dash ? Math.min(Number(to ?? totalPages), totalPages) : first;
    if (!(first >= 1 && first <= last && last <= totalPages)) {
      const names = sheets ? `, or a sheet: ${sheets.map((each) => each.name).join(', ')}` : '';
      throw new BerthError(
        'E_INVALID_ARGUMENT',
        `${name} has pages 1 to ${totalPages}, and "${part.trim()}" names none of them. Give pages such as 1, 1-3 or 2-${names}.`,
      );
    }
    for (let number = first; number <= last; number++) numbers.add(number);
  }
  return [...numbers];
}

export function describePages(numbers: number[]): string {
  const runs: [number, number][] = [];
  for (const number of numbers) {
    const run = runs.at(-1);
    if (run?.[1] === number - 1) run[1] = number;
    else runs.push([number, number]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(',');
}
