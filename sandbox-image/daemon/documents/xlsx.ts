import ExcelJS, { type Cell, type CellValue, type Worksheet } from 'exceljs';
import { format } from 'numfmt';
import { describePages, documentOf, type PagedDocument, paginate } from './pages.ts';
import { tableRow } from './table-row.ts';

const UNIX_EPOCH_SERIAL = 25569;
const DAY_MS = 24 * 3600_000;

/** Excel shows these two in the reader's own locale, so they are given in a form that cannot be misread. */
const LOCAL_FORMATS: Record<string, string> = { 'mm-dd-yy': 'yyyy-mm-dd', 'm/d/yy "h":mm': 'yyyy-mm-dd hh:mm' };

/** Each sheet starts a page. */
export async function openWorkbook(bytes: Buffer): Promise<PagedDocument> {
  const workbook = await new ExcelJS.Workbook().xlsx.load(bytes as unknown as ArrayBuffer);
  const pages: string[] = [];
  const sheets = workbook.worksheets.map((sheet) => ({
    name: sheet.name,
    pages: describePages(pagesOf(sheet).map((page) => pages.push(page))),
  }));
  if (pages.length === 0) throw new Error('it has no sheet');
  return { ...documentOf('xlsx', pages), sheets };
}

function pagesOf(sheet: Worksheet): string[] {
  const title = `Sheet "${sheet.name}"${sheet.state === 'visible' || !sheet.state ? '' : ' (hidden)'}`;
  const rows: { number: number; cells: Map<number, string> }[] = [];
  const used = new Set<number>();
  sheet.eachRow((row, number) => {
    const cells = new Map<number, string>();
    row.eachCell((cell, column) => {
      const text = cell.master === cell ? shown(cell.value, cell) : '';
      if (!text) return;
      cells.set(column, text);
      used.add(column);
    });
    if (cells.size > 0) rows.push({ number, cells });
  });
  if (rows.length === 0) return [`${title} is empty.`];
  const columns = [...used].sort((a, b) => a - b);
  const head = tableRow(['row', ...columns.map((column) => sheet.getColumn(column).letter)]);
  const lines = rows.map(({ number, cells }) => tableRow([`${number}`, ...columns.map((column) => cells.get(column))]));
  return paginate(lines.join('\n')).map((page) => `${title}\n${head}\n${page}`);
}

function shown(value: CellValue, cell: Cell): string {
  if (value === null || value === undefined) return '';
  if (typeof value === 'boolean') return value ? 'TRUE' : 'FALSE';
  if (value instanceof Date) return shown(value.getTime() / DAY_MS + UNIX_EPOCH_SERIAL, cell);
  if (typeof value === 'string') return value;
  if (typeof value === 'number') {
    return format(LOCAL_FORMATS[cell.numFmt] ?? cell.numFmt ?? 'General', value, {
      throws: false,
      invalid: `${value}`,
    });
  }
  if ('error' in value) return value.error;
  if ('richText' in value) return value.richText.map(({ text }) => text).join('');
  if ('hyperlink' in value) return shown(value.text, cell);
  // A program that writes a formula often stores no result, and nothing here calculates.
  return cell.result === undefined ? `=${cell.formula}` : shown(cell.result, cell);
}
