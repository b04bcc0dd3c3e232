import mammoth from 'mammoth';
import Turndown from 'turndown';
import { documentOf, type PagedDocument, paginate } from './pages.ts';
import { tableRow } from './table-row.ts';

/** As Markdown, which keeps headings, lists, links and tables. */
export async function openDocx(buffer: Buffer): Promise<PagedDocument> {
  const convertImage = mammoth.images.imgElement(async () => ({ src: '' }));
  const { value: html } = await mammoth.convertToHtml({ buffer }, { convertImage });
  const converter = new Turndown({ headingStyle: 'atx', bulletListMarker: '-' });
  // The text is for reading and quoting, not for rendering again.
  converter.escape = (text) => text;
  converter.addRule('image', {
    filter: 'img',
    replacement: (_content, image) => `[image${image.getAttribute('alt') ? `: ${image.getAttribute('alt')}` : ''}]`,
  });
  converter.addRule('table', {
    filter: 'table',
    replacement: (_content, table) => {
      const [head = [], ...body] = gridOf(table as HTMLTableElement, (cell) => converter.turndown(cell.innerHTML));
      return `\n\n${[head, head.map(() => '---'), ...body].map(tableRow).join('\n')}\n\n`;
    },
  });
  return documentOf('docx', paginate(converter.turndown(html) || '[This document holds no text.]'));
}

/** A merged cell stands in its first place and leaves the others empty, so that later cells keep their columns. */
function gridOf(table: HTMLTableElement, textOf: (cell: Element) => string): string[][] {
  const rows = Array.from(table.querySelectorAll('tr')).filter((row) => row.closest('table') === table);
  const grid = rows.map((): string[] => []);
  for (const [top, row] of rows.entries()) {
    const line = grid[top] as string[];
    let left = 0;
    for (const cell of Array.from(row.children)) {
      while (line[left] !== undefined) left++;
      const span = (name: string): number => Number(cell.getAttribute(name) ?? 1);
      for (const covered of grid.slice(top, top + span('rowspan')))
        for (let column = 0; column < span('colspan'); column++) covered[left + column] = '';
      line[left] = textOf(cell);
    }
  }
  return grid;
}
