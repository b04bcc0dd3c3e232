/** Rows and columns count from 0. */
export interface Place {
  row: number;
  column: number;
}

export const MOST_COLUMNS = 2 ** 14;

export function columnName(column: number): string {
  return (column >= 26 ? columnName(Math.floor(column / 26) - 1) : '') + String.fromCharCode(65 + (column % 26));
}

export function addressOf({ row, column }: Place): string {
  return `${columnName(column)}${row + 1}`;
}

export function placeOf(address: string): Place {
  const [, letters = '', digits] = /^\$?([A-Z]{1,3})\$?(\d{1,7})$/.exec(address.toUpperCase()) ?? [];
  if (!Number(digits)) throw new Error(`"${address}" is not a cell's address`);
  let column = 0;
  for (const letter of letters) column = column * 26 + letter.charCodeAt(0) - 64;
  return { row: Number(digits) - 1, column: column - 1 };
}

/** The first and last cell of `A1:B2`, or of `A1`. */
export function rangeOf(range: string): [Place, Place] {
  const [first = '', last = first] = range.split(':');
  return [placeOf(first), placeOf(last)];
}
