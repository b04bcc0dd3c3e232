/** A row of a Markdown table. Nothing in a cell can end the cell or the row. */
export function tableRow(cells: (string | undefined)[]): string {
  const escaped = Array.from(cells, (cell = '') =>
    cell
      .trim()
      .replaceAll('|', '\\|')
      .replace(/[\r\n]+/g, '<br>'),
  );
  return `| ${escaped.join(' | ')} |`;
}
