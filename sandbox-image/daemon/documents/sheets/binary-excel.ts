import { type CellObject, read, type WorkBook, type WorkSheet } from 'xlsx';
import { commentMarker, TEXT_ONLY } from '../markers.ts';
import { encrypted } from '../open.ts';
import type { PagedDocument } from '../pages.ts';
import { formatNumber, withStored } from './numbers.ts';
import { Sheet, workbookOf } from './sheet.ts';

/** The author that SheetJS gives a comment that has none. */
const NO_AUTHOR = 'sheetjsghost';

export function openBinaryExcel(format: 'xlsb' | 'xls', bytes: Buffer, name: string): PagedDocument {
  const workbook = parse(bytes, name);
  const is1904 = Boolean(workbook.Workbook?.WBProps?.date1904);
  const sheets = workbook.SheetNames.map((title, index) => {
    const sheet = new Sheet(title, Boolean(workbook.Workbook?.Sheets?.[index]?.Hidden));
    const source = workbook.Sheets[title];
    // SheetJS leaves out a sheet that it fails on. A chart's sheet has a copy of the chart's data, and no cells.
    if (!source) sheet.extras.push('[This sheet is broken and could not be read.]');
    else if (source['!type'] === 'chart') sheet.extras.push('[chart]');
    else fill(sheet, source, is1904);
    return sheet;
  });
  return { ...workbookOf(format, sheets), caveat: TEXT_ONLY };
}

function parse(bytes: Buffer, name: string): WorkBook {
  const options = { dense: true, cellNF: true, sheetStubs: true };
  try {
    return read(bytes, { ...options, cellStyles: true });
  } catch (error) {
    if (/password|encrypt/i.test(String(error))) throw encrypted(name);
    // Styles say only which rows are hidden, and a fault in them should not cost the values.
    return read(bytes, options);
  }
}

function fill(sheet: Sheet, source: WorkSheet, is1904: boolean): void {
  function valueText({ t: type, v: value = '', z: pattern, w: text }: CellObject): string {
    if (type === 'z') return '';
    if (type === 'e') return text ?? '#ERROR';
    if (typeof value === 'boolean') return value ? 'TRUE' : 'FALSE';
    if (typeof value !== 'number') return String(value);
    if (Number.isNaN(value)) return '[unreadable value]';
    // A format that belongs to a locale has no pattern in the file, so SheetJS's text is all there is to go by.
    if (pattern === undefined && text) {
      const isDate = /^\d+\/\d+\/\d+/.test(text);
      return sheet.number(isDate ? formatNumber(value, 'yyyy-mm-dd', is1904) : withStored(text, value));
    }
    return sheet.number(formatNumber(value, String(pattern ?? ''), is1904));
  }

  // A dense sheet is an array of rows.
  (source as CellObject[][]).forEach((cells, row) => {
    cells?.forEach((cell, column) => {
      if (!cell) return;
      const comments =
        cell.c?.map(({ a: author, t: text }) => commentMarker(author === NO_AUTHOR ? undefined : author, text)) ?? [];
      sheet.set(row, column, [valueText(cell), ...comments].join(' '));
    });
  });
  source['!rows']?.forEach((each, row) => void (each?.hidden && sheet.hiddenRows.add(row)));
  source['!cols']?.forEach((each, column) => void (each?.hidden && sheet.hiddenColumns.add(column)));
}
