import { stripVTControlCharacters } from 'node:util';

export interface OutputOptions {
  json?: boolean;
}

export const JSON_OPTION = ['--json', 'print JSON'] as const;

/** Makes control characters harmless, so that text from agents and clients cannot drive the operator's terminal. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, '�');
}

export function print({ json }: OutputOptions, value: unknown, text: string): void {
  console.log(json ? JSON.stringify(value, null, 2) : printable(text));
}

export function table(headings: string[], rows: unknown[][]): string {
  if (rows.length === 0) return 'None.';
  const cells = [headings, ...rows].map((row) => row.map((cell) => String(cell ?? '-').replace(/\s/g, ' ')));
  const widths = headings.map((_heading, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  return cells
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

/** Prints progress on standard error, which leaves standard output to the result. */
export function progress({ json }: OutputOptions, text: string): void {
  if (!json) console.error(printable(text));
}

export function inUnits(bytes: number): string {
  if (bytes >= 2 ** 30) return `${(bytes / 2 ** 30).toFixed(1)} GB`;
  return bytes >= 2 ** 20 ? `${(bytes / 2 ** 20).toFixed(1)} MB` : `${Math.ceil(bytes / 1024)} KB`;
}
