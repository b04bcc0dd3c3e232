import { type DataSourceObjectResponse, isFullPage, iterateAllDataSourceRows } from '@notionhq/client';
import { stringify } from 'csv-stringify/sync';
import { BerthError, messageOf } from '../../../../sandbox-image/protocol/errors.ts';
import type { Notion } from '../api/client.ts';
import { type Cell, PropertyReader } from './properties.ts';

const ROWS_PER_REQUEST = 100;
const URL_COLUMN = 'Notion URL';
const FORMULA_START = /^(\s*[=+\-@＝＋－＠]|[\t\r])/;

/**
 * Escapes text that a spreadsheet would run as a formula. The CSV writer's own option would also escape negative
 * numbers.
 */
function escapeFormula(cell: Cell): Cell {
  return typeof cell === 'string' && FORMULA_START.test(cell) && !/^-\d+(\.\d+)?$/.test(cell) ? `'${cell}` : cell;
}

/** A data source as CSV, oldest row first, made while it is being written. */
export class Table {
  rows = 0;
  readonly columns: string[];
  private readonly properties: string[];

  constructor(
    private readonly notion: Notion,
    private readonly source: DataSourceObjectResponse,
  ) {
    const rank = (name: string): number => (source.properties[name]?.type === 'title' ? 0 : 1);
    this.properties = Object.keys(source.properties).sort((a, b) => rank(a) - rank(b));
    this.columns = [...this.properties, this.properties.includes(URL_COLUMN) ? `${URL_COLUMN} (row)` : URL_COLUMN];
  }

  async *chunks(): AsyncGenerator<Buffer> {
    // Without the BOM, Excel takes UTF-8 for the local code page.
    yield Buffer.from(stringify([this.columns.map(escapeFormula)], { bom: true }));
    const reader = new PropertyReader(this.notion, this.source);
    const query = { data_source_id: this.source.id, page_size: ROWS_PER_REQUEST };
    let records: Cell[][] = [];
    try {
      for await (const row of iterateAllDataSourceRows(this.notion, query)) {
        if (!isFullPage(row)) continue;
        const cells: Cell[] = [];
        for (const name of this.properties) cells.push(escapeFormula(await reader.cell(row, name)));
        records.push([...cells, row.url]);
        this.notion.watcher.progress(`Read ${++this.rows} rows.`);
        if (records.length < ROWS_PER_REQUEST) continue;
        yield encode(records);
        records = [];
      }
    } catch (error) {
      throw this.explain(error);
    }
    yield encode(records);
  }

  private explain(error: unknown): unknown {
    const extent = `The export stopped after ${this.rows} rows, and wrote no file.`;
    if (error instanceof BerthError) return new BerthError(error.code, `${error.message} ${extent}`);
    if (!messageOf(error).includes('cannot make progress')) return error;
    const cause =
      'Notion lists 10,000 rows at a time by their minute of creation, and more than that share one minute.';
    return new BerthError('E_UPSTREAM', `${cause} ${extent} Notion's own CSV export can get them.`);
  }
}

function encode(records: Cell[][]): Buffer {
  return Buffer.from(stringify(records, { quoted_match: /[\r;\t]/ }));
}
