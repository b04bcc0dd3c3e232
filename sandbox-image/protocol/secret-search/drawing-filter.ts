import { type DrawnPieces, isVisible, PIECE } from './drawn-pieces.ts';
import { GRAM } from './gram-table.ts';

type Mode = 'text' | 'escape' | 'control-sequence' | 'string';

const ESC = 0x1b;
const BELL = 0x07;
const NEWLINE = 0x0a;
const OPENS_SEQUENCE = 0x5b;
const OPENS_STRING = Buffer.from(']PX^_');
/** More than a program puts between two rows. */
const MOST_HELD_BYTES = 4096;

const NOT_TEXT = 0;
const TEXT = 1;

const isContinuation = (byte = 0): boolean => (byte & 0xc0) === 0x80;

/**
 * Masks secrets that a program divides as it draws them, as pagers and editors do with a long line. It looks only at
 * visible characters, and overwrites them in place, so that the screen keeps its layout.
 */
export class DrawingFilter {
  private mode: Mode = 'text';
  private held = Buffer.alloc(0);
  /** For each held byte: `NOT_TEXT`, `TEXT`, or `TEXT` plus the number of its mask. */
  private kinds = new Uint16Array(0);
  /** The position of `held` in the stream. */
  private offset = 0;
  private maskedUntil = 0;
  private lastMask = 0;
  /** The last bytes that were compared, and their positions, as rings. */
  private readonly recent = new Uint8Array(PIECE);
  private readonly positions = new Float64Array(PIECE);
  private count = 0;
  private gram = 0;
  /** How many of the recent bytes may belong to a secret. */
  private suspect = 0;

  /** `pieces` may be replaced between chunks. */
  constructor(public pieces: DrawnPieces) {}

  get isHolding(): boolean {
    return this.held.length > 0;
  }

  /** Holds back an ending that may be the start of a piece, until the next chunk or `release`. */
  push(chunk: Buffer): Buffer {
    const { kinds, held } = this;
    this.held = Buffer.concat([held, chunk]);
    this.kinds = new Uint16Array(this.held.length);
    this.kinds.set(kinds);
    for (let at = held.length; at < this.held.length; at++) {
      const byte = this.held[at] as number;
      if (this.isText(byte)) this.compare(byte, at);
    }
    const { length } = this.held;
    if (this.suspect === 0) return this.take(length);
    const undecided = Math.max(this.positionOf(Math.min(this.suspect, PIECE - 1)), this.maskedUntil) - this.offset;
    const from = this.kinds.indexOf(TEXT, Math.max(0, undecided));
    return this.take(from < 0 || length - from > MOST_HELD_BYTES ? length : from);
  }

  /** Gives up what is held back. If a piece does go on from it, the rest of that piece is still masked. */
  release(): Buffer {
    return this.take(this.held.length);
  }

  private isText(byte: number): boolean {
    const { mode } = this;
    if (byte === ESC) this.mode = 'escape';
    else if (mode === 'text') return isVisible(byte);
    else if (byte === NEWLINE) this.mode = 'text';
    else if (mode === 'string') this.mode = byte === BELL ? 'text' : mode;
    else if (mode === 'control-sequence') this.mode = byte >= 0x40 ? 'text' : mode;
    else if (byte === OPENS_SEQUENCE) this.mode = 'control-sequence';
    else if (OPENS_STRING.includes(byte)) this.mode = 'string';
    else if (byte >= 0x30) this.mode = 'text';
    return false;
  }

  private compare(byte: number, at: number): void {
    this.kinds[at] = TEXT;
    if (byte === (this.gram & 0xff)) {
      if (this.maskedUntil > this.positionOf(1)) this.mark(this.maskedUntil, at, this.lastMask);
      return;
    }
    this.recent[this.count % PIECE] = byte;
    this.positions[this.count++ % PIECE] = this.offset + at;
    this.gram = (this.gram << 8) | byte;
    this.suspect = this.pieces.hasGram(this.gram) ? Math.min(PIECE, Math.max(GRAM, this.suspect + 1)) : 0;
    const piece = this.suspect > GRAM ? this.pieces.find(this.recent, this.count, this.suspect) : undefined;
    if (piece) this.mark(this.positionOf(piece.length), at, piece.number);
  }

  private positionOf(back: number): number {
    return this.positions[(this.count - back) % PIECE] as number;
  }

  private mark(position: number, last: number, mask: number): void {
    for (let at = Math.max(0, Math.max(position, this.maskedUntil) - this.offset); at <= last; at++) {
      if (this.kinds[at] !== NOT_TEXT) this.kinds[at] = TEXT + mask;
    }
    this.maskedUntil = this.offset + last + 1;
    this.lastMask = mask;
  }

  private take(length: number): Buffer {
    const bytes = this.held.subarray(0, length);
    if (this.maskedUntil > this.offset) this.overwrite(bytes);
    this.held = Buffer.from(this.held.subarray(length));
    this.kinds = this.kinds.slice(length);
    this.offset += length;
    return bytes;
  }

  /** Each stretch of marked bytes becomes its mask, if that fits, and asterisks. No character is left half masked. */
  private overwrite(bytes: Buffer): void {
    const kindAt = (at: number): number => this.kinds[at] as number;
    for (let at = 0; at < bytes.length; at++) {
      if (kindAt(at) <= TEXT) continue;
      const mask = this.pieces.masks[kindAt(at) - TEXT] ?? '';
      let start = at;
      while (start > 0 && isContinuation(bytes[start]) && kindAt(start - 1) === TEXT) start--;
      while (at + 1 < bytes.length && (kindAt(at + 1) > TEXT || isContinuation(bytes[at + 1]))) at++;
      bytes.fill('*', start, at + 1);
      if (mask.length <= at + 1 - start) bytes.write(mask, start);
    }
  }
}
