import { joinMarks, type Marks, marked } from '../markers.ts';
import { type Attributes, type Scanner, scanXml } from '../office/scan.ts';
import { fontMarks } from './xlsx-styles.ts';

/** A run with no marks of its own takes its cell's. */
export type Runs = { text: string; marks?: Marks }[];

/** Collects the runs of a shared or an inline string. */
export class RunScanner implements Scanner {
  private runs: Runs = [];
  private marks?: Marks;
  /** A guide to pronunciation repeats the text. */
  private isPhonetic = false;

  open(name: string, { val }: Attributes): void {
    if (name === 'rPh') this.isPhonetic = true;
    else if (name === 'rPr') this.marks = {};
    else if (this.marks) Object.assign(this.marks, fontMarks(name, val));
  }

  close(name: string, text: string): void {
    if (name === 'rPh') this.isPhonetic = false;
    else if (name === 'r') this.marks = undefined;
    else if (name === 't' && !this.isPhonetic) this.runs.push({ text: unescaped(text), marks: this.marks });
  }

  take(): Runs {
    return this.runs.splice(0);
  }
}

export function readSharedStrings(xml: string): Runs[] {
  const strings: Runs[] = [];
  const runs = new RunScanner();
  scanXml(xml, {
    open: (name, attributes) => runs.open(name, attributes),
    close: (name, text) => (name === 'si' ? strings.push(runs.take()) : runs.close(name, text)),
  });
  return strings;
}

export function runsText(runs: Runs, cellMarks: Marks): string {
  return joinMarks(runs.map(({ text, marks = cellMarks }) => marked(text, marks)).join('')).replaceAll('~~~~', '');
}

/** Excel writes what XML cannot hold as `_x000D_`. */
export function unescaped(text: string): string {
  return text.replace(/_x([\da-f]{4})_/gi, (_all, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}
