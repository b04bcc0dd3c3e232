import { StringDecoder } from 'node:string_decoder';

const SHOWN_BYTES = 500;
const BYTES_BEFORE_MATCH = 150;
/** Room for the longest path, the numbers, and a line that is shown whole. */
const HEAD_BYTES = 8192;
const NUMBERS = /^(\d+)(?::(\d+):|-)/;

export interface FoundLine {
  path: string;
  line: number;
  text: string;
  isMatch: boolean;
  /** In characters. Given only when the line was cut. */
  column?: number;
}

/**
 * One line of ripgrep's output, `path NUL line:column:text` or, for context, `path NUL line-text`.
 * It arrives in pieces, and only the part around the match is kept, however long it is.
 */
export class PrintedLine {
  private head: Buffer = Buffer.alloc(0);
  private header: { path: string; line: number; matchAt?: number } | undefined;
  private readonly kept: Buffer[] = [];
  private length = 0;
  private readonly beforeMatch = new StringDecoder();
  private column = 1;

  add(piece: Buffer): void {
    if (this.header) this.addText(piece);
    else {
      this.head = this.head.length > 0 ? Buffer.concat([this.head, piece]) : piece;
      if (this.head.length >= HEAD_BYTES) this.readHeader(false);
    }
  }

  /** Gives the bare text instead for output without a header: a notice, or a path's part before a newline in it. */
  finish(): FoundLine | string {
    const isShort = !this.header;
    if (isShort) this.readHeader(true);
    if (!this.header) return this.head.toString();
    const { path, line, matchAt } = this.header;
    const text = Buffer.concat(this.kept).toString().replace(/\r$/, '');
    const isMatch = matchAt !== undefined;
    if (this.length <= SHOWN_BYTES) return { path, line, text, isMatch };
    const start = this.windowStart();
    // A cut may fall inside a character.
    const cut = text.replace(/^\uFFFD+|\uFFFD+$/g, '');
    const shown = `${start > 0 ? '…' : ''}${cut}${start + SHOWN_BYTES < this.length ? '…' : ''}`;
    return { path, line, text: shown, isMatch, column: isMatch ? this.column : undefined };
  }

  private readHeader(isWhole: boolean): void {
    const pathEnd = this.head.indexOf(0);
    const numbers = pathEnd < 0 ? null : NUMBERS.exec(this.head.toString('latin1', pathEnd + 1, pathEnd + 48));
    if (!numbers) return;
    const matchAt = numbers[2] === undefined ? undefined : Number(numbers[2]) - 1;
    this.header = { path: this.head.toString('utf8', 0, pathEnd), line: Number(numbers[1]), matchAt };
    const text = this.head.subarray(pathEnd + 1 + numbers[0].length);
    if (isWhole && text.length <= SHOWN_BYTES) this.kept.push(text);
    else this.addText(text);
  }

  private addText(piece: Buffer): void {
    const start = this.windowStart() - this.length;
    const part = piece.subarray(Math.max(0, start), Math.max(0, start + SHOWN_BYTES));
    if (part.length > 0) this.kept.push(part);
    const untilMatch = (this.header?.matchAt ?? 0) - this.length;
    if (untilMatch > 0) this.column += this.beforeMatch.write(piece.subarray(0, untilMatch)).length;
    this.length += piece.length;
  }

  private windowStart(): number {
    return Math.max(0, (this.header?.matchAt ?? 0) - BYTES_BEFORE_MATCH);
  }
}
