import { CONTENT_CHARACTERS } from '../result-budget.ts';
import type { RegularFile } from './regular-file.ts';
import type { TextFormat } from './text/encoding.ts';
import { lastLines, type Page, pageFrom, pastTheEnd, pastTheLine, type Range } from './text/page.ts';

const CHUNK_BYTES = 1024 * 1024;
/** More than one result's worth of characters in any encoding. */
const WINDOW_BYTES = 4 * CONTENT_CHARACTERS + 64;
const REPLACEMENT = '\uFFFD';

/** Reads parts of a file that is too large to load, in constant memory. */
export class LargeText {
  private readonly newline: Buffer;

  constructor(
    private readonly file: RegularFile,
    private readonly format: TextFormat,
  ) {
    this.newline = format.encode('\n');
  }

  async endsWithNewline(): Promise<boolean> {
    const { length } = this.newline;
    return this.newline.equals(await this.file.read(this.file.stats.size - length, length));
  }

  async tail(count: number): Promise<Page> {
    const start = this.file.stats.size - WINDOW_BYTES;
    const bytes = await this.file.read(start - (start % this.newline.length), WINDOW_BYTES + this.newline.length);
    return this.checked(lastLines(this.format.codec.decode(bytes), count), bytes);
  }

  async range(range: Range, signal: AbortSignal): Promise<Page> {
    const lineStart = await this.findLine(range.startLine, signal);
    const bytes = await this.file.read(await this.findColumn(lineStart, range, signal), WINDOW_BYTES);
    return this.checked(pageFrom(this.format.codec.decode(bytes), range), bytes);
  }

  private async findLine(wanted: number, signal: AbortSignal): Promise<number> {
    const width = this.newline.length;
    const needle = width === 1 ? (this.newline[0] as number) : this.newline;
    let line = 1;
    let lineStart = this.format.bom.length;
    for (let position = lineStart; line < wanted; position += CHUNK_BYTES) {
      signal.throwIfAborted();
      const chunk = await this.file.read(position, CHUNK_BYTES);
      if (chunk.length === 0) break;
      for (let at = chunk.indexOf(needle); at >= 0 && line < wanted; at = chunk.indexOf(needle, at + 1)) {
        if (at % width !== 0) continue;
        line++;
        lineStart = position + at + width;
      }
    }
    const atEnd = lineStart >= this.file.stats.size;
    if (line < wanted || atEnd) throw pastTheEnd(this.file.name, wanted, atEnd ? line - 1 : line);
    return lineStart;
  }

  private async findColumn(lineStart: number, range: Range, signal: AbortSignal): Promise<number> {
    let position = lineStart;
    for (let left = range.startColumn - 1; left > 0; ) {
      signal.throwIfAborted();
      const bytes = await this.file.read(position, CHUNK_BYTES);
      // Stopping well short of the chunk's end keeps clear of a character that it cuts in two.
      const skipped = this.format.codec
        .decode(bytes)
        .slice(0, Math.min(left, CHUNK_BYTES / 8))
        .replace(/\p{Surrogate}$/u, '');
      if (bytes.length === 0 || skipped.includes('\n')) throw pastTheLine(this.file.name, range);
      if (skipped === '') break;
      const encoded = this.format.codec.encode(skipped);
      if (!encoded.equals(bytes.subarray(0, encoded.length)))
        throw this.format.undecodable(` (line ${range.startLine})`);
      position += encoded.length;
      left -= skipped.length;
    }
    return position;
  }

  /** A page is sound if it encodes back to bytes that were read. The window's cut edges lie outside it. */
  private checked(page: Page, bytes: Buffer): Page {
    if (!page.text.includes(REPLACEMENT) || bytes.includes(this.format.codec.encode(page.text))) return page;
    throw this.format.undecodable(' in these lines');
  }
}
