import { marked, marker } from '../markers.ts';
import { type Attributes, type Scanner, scanXml } from '../office/scan.ts';
import { isTrue } from '../office/xml.ts';
import { addressOf, MOST_COLUMNS, type Place, placeOf, rangeOf } from './address.ts';
import { formatNumber } from './numbers.ts';
import type { Sheet } from './sheet.ts';
import { RunScanner, type Runs, runsText, unescaped } from './xlsx-strings.ts';
import type { CellStyle } from './xlsx-styles.ts';

const PLAIN: CellStyle = { pattern: 'General', marks: {} };

/** What the sheets of a workbook share. */
export interface WorkbookParts {
  strings: Runs[];
  styles: CellStyle[];
  is1904: boolean;
  /** XlsxWriter stores 0 for every formula, and asks for a calculation on opening. */
  zeroIsPlaceholder: boolean;
}

interface Cell {
  attributes: Attributes;
  value?: string;
  formula?: { attributes: Attributes; text: string };
}

export function readCells(xml: string, sheet: Sheet, workbook: WorkbookParts): void {
  scanXml(xml, new CellScanner(sheet, workbook));
}

class CellScanner implements Scanner {
  /** A row or a cell with no address follows the one before. */
  private place: Place = { row: -1, column: -1 };
  private cell?: Cell;
  private readonly runs = new RunScanner();
  private readonly sharedFormulas = new Map<string | undefined, string>();
  private readonly uncalculatedArrays: string[] = [];

  constructor(
    private readonly sheet: Sheet,
    private readonly workbook: WorkbookParts,
  ) {}

  open(name: string, attributes: Attributes): void {
    const { r: address, hidden, min, max, ref } = attributes;
    if (this.cell) {
      if (name === 'f') this.cell.formula = { attributes, text: '' };
      else this.runs.open(name, attributes);
    } else if (name === 'c') {
      this.place = address ? placeOf(address) : { row: this.place.row, column: this.place.column + 1 };
      this.cell = { attributes };
    } else if (name === 'row') {
      this.place = { row: Number(address) ? Number(address) - 1 : this.place.row + 1, column: -1 };
      if (isTrue(hidden)) this.sheet.hiddenRows.add(this.place.row);
    } else if (name === 'col' && isTrue(hidden)) {
      const end = Math.min(Number(max), MOST_COLUMNS);
      for (let column = Math.max(Number(min) - 1, 0); column < end; column++) this.sheet.hiddenColumns.add(column);
    } else if (name === 'mergeCell' && ref && /^[A-Z]+\d+:[A-Z]+\d+$/.test(ref)) this.sheet.merge(...rangeOf(ref));
  }

  close(name: string, text: string): void {
    const { cell, place } = this;
    if (!cell) return;
    if (name === 'v') cell.value = text;
    else if (name === 'f' && cell.formula) cell.formula.text = text;
    else if (name !== 'c') this.runs.close(name, text);
    else {
      const runs = this.runs.take();
      this.sheet.set(place.row, place.column, this.missingResult(cell, runs) ?? this.valueText(cell, runs));
      this.cell = undefined;
    }
  }

  /** A program that writes a formula often stores no result, and nothing here calculates. */
  private missingResult({ attributes, value, formula }: Cell, runs: Runs): string | undefined {
    const { t: kind, si: group, ref } = formula?.attributes ?? {};
    if (formula?.text && kind === 'shared')
      this.sharedFormulas.set(group, `=${formula.text}, filled from ${addressOf(this.place)}`);
    const isText = runs.length > 0 || (attributes.t === 'str' && value !== undefined);
    if (isText || (value?.trim() && !(this.workbook.zeroIsPlaceholder && value === '0'))) return undefined;
    if (formula?.text && kind === 'array' && ref?.includes(':')) this.uncalculatedArrays.push(ref);
    if (formula?.text) return `=${formula.text}`;
    if (kind === 'shared') return marker('not calculated', this.sharedFormulas.get(group));
    const { row, column } = this.place;
    const array = this.uncalculatedArrays.findLast((range) => {
      const [first, last] = rangeOf(range);
      return first.row <= row && row <= last.row && first.column <= column && column <= last.column;
    });
    return array && marker('not calculated', `part of the array formula in ${array}`);
  }

  private valueText({ attributes: { t: type, s: style, vm: metadata }, value = '' }: Cell, runs: Runs): string {
    const { strings, styles, is1904 } = this.workbook;
    const { pattern, marks } = styles[Number(style ?? 0)] ?? PLAIN;
    const stored = value.trim();
    if (runs.length > 0) return runsText(runs, marks);
    if (!stored) return '';
    switch (type) {
      case 's':
        return runsText(strings[Number(stored)] ?? [{ text: marker('text that the file has lost') }], marks);
      case 'str':
      case 'inlineStr':
        return marked(unescaped(value), marks);
      case 'b':
        return marked(isTrue(stored.toLowerCase()) ? 'TRUE' : 'FALSE', marks);
      case 'd':
        return marked(stored.replace(/(?<=\d)T/, ' '), marks);
      case 'e':
        // Excel stores this error for readers that know nothing of pictures in cells.
        return metadata && stored === '#VALUE!' ? marker('image or linked data, not read') : stored;
    }
    const number = Number(stored);
    if (!Number.isFinite(number)) return marked(stored, marks);
    // A program may write an integer that has more digits than a double holds.
    if (/^-?\d+$/.test(stored) && !Number.isSafeInteger(number)) return marked(stored, marks);
    return marked(this.sheet.number(formatNumber(number, pattern, is1904)), marks);
  }
}
