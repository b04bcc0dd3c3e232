import { marker } from '../markers.ts';
import { describePages, documentOf, type PagedDocument, paginate } from '../pages.ts';
import { tableRow } from '../table-row.ts';
import { columnName, type Place } from './address.ts';

const STORED_VALUES = 'A value in [brackets] is what the cell stores, where its format shows less.';

/** A sheet as text. Rows and columns count from 0. */
export class Sheet {
  /** Sparse: an empty row or cell is a hole. */
  readonly rows: string[][] = [];
  readonly hiddenRows = new Set<number>();
  readonly hiddenColumns = new Set<number>();
  /** Markers for what lies on the sheet and in no cell. */
  readonly extras: string[] = [];
  showsStoredValues = false;

  constructor(
    readonly name: string,
    readonly isHidden: boolean,
  ) {}

  set(row: number, column: number, text: string): void {
    if (!text.trim()) return;
    this.rows[row] ??= [];
    this.rows[row][column] = text;
  }

  /** A merged cell shows only its first value, but a file may keep others under it. */
  merge(first: Place, last: Place): void {
    for (let row = first.row; row <= last.row && row < this.rows.length; row++) {
      const cells = this.rows[row] ?? [];
      const start = first.column + (row === first.row ? 1 : 0);
      for (let column = start; column <= last.column && column < cells.length; column++)
        if (cells[column]) cells[column] = marker('under a merged cell', cells[column]);
    }
  }

  /** A number as it is shown, and as it is stored if that differs. */
  number({ shown, stored }: { shown: string; stored?: string }): string {
    this.showsStoredValues ||= stored !== undefined;
    return stored === undefined ? shown : `${shown.trim()} [${stored}]`;
  }
}

/** Each sheet starts a page. */
export function workbookOf(format: PagedDocument['format'], all: Sheet[]): PagedDocument {
  if (all.length === 0) throw new Error('it has no sheet');
  const pages: string[] = [];
  const sheets = all.map((sheet) => ({
    name: sheet.name,
    pages: describePages(pagesOf(sheet).map((page) => pages.push(page))),
  }));
  return { ...documentOf(format, pages), sheets };
}

function pagesOf(sheet: Sheet): string[] {
  const labelled = (label: string, isHidden: boolean): string => (isHidden ? `${label} (hidden)` : label);
  const title = labelled(`Sheet "${sheet.name}"`, sheet.isHidden);
  const used = new Set(sheet.rows.flatMap((cells) => Object.keys(cells)));
  if (used.size === 0)
    return paginate([sheet.extras.length > 0 ? title : `${title} is empty.`, ...sheet.extras].join('\n'));
  const columns = Array.from(used, Number).sort((a, b) => a - b);
  const head = [
    title,
    ...(sheet.showsStoredValues ? [STORED_VALUES] : []),
    tableRow(['row', ...columns.map((column) => labelled(columnName(column), sheet.hiddenColumns.has(column)))]),
  ];
  const lines = sheet.rows.flatMap((cells, row) =>
    tableRow([labelled(`${row + 1}`, sheet.hiddenRows.has(row)), ...columns.map((column) => cells[column])]),
  );
  return paginate([...lines, ...sheet.extras].join('\n')).map((page) => [...head, page].join('\n'));
}
