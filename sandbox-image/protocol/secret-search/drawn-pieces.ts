import { linesOf, maskOf, type Secret } from '../masking.ts';
import { GRAM, GramTable } from './gram-table.ts';

/** On a terminal this much of a secret is masked by itself. Less would often be a host or a word that others share. */
export const PIECE = 16;
/** A secret that has less left once it is squeezed is only masked as it is written. */
const SHORTEST_PIECE = 6;

const DELETE = 0x7f;
const SPACE = 0x20;

export function isVisible(byte: number): boolean {
  return byte > SPACE && byte !== DELETE;
}

/**
 * The bytes that are compared. White space is left out, since programs pad and break lines. So are repeats, since vim
 * draws the character after a wrap twice.
 */
function squeezed(text: string): Buffer {
  const bytes = Buffer.from(text);
  let length = 0;
  for (const byte of bytes) if (isVisible(byte) && (length === 0 || byte !== bytes[length - 1])) bytes[length++] = byte;
  return bytes.subarray(0, length);
}

const HASH_SEED = 0x2545f491;
const hashed = (hash: number, byte: number): number => Math.imul(hash ^ byte, 0x01000193);

/** The pieces of secrets that are masked on a terminal: every `PIECE` bytes in a row, or all of a shorter secret. */
export class DrawnPieces {
  /** By the number that `find` gives. */
  readonly masks: string[];
  private readonly grams: GramTable;
  private readonly pieces: GramTable;
  private readonly isLength = new Uint8Array(PIECE + 1);

  constructor(secrets: Secret[]) {
    this.masks = ['', ...secrets.map(({ name }) => maskOf(name))];
    const inMasks = squeezed(this.masks.join(''));
    const lines = secrets
      .flatMap(({ value }, index) => linesOf(value).map((line) => ({ bytes: squeezed(line), number: index + 1 })))
      // A value that is part of a name is left out, or its own mask would be masked.
      .filter(({ bytes }) => bytes.length >= SHORTEST_PIECE && !inMasks.includes(bytes));
    const total = lines.reduce((sum, { bytes }) => sum + bytes.length, 0);
    this.grams = new GramTable(total);
    this.pieces = new GramTable(total);
    for (const { bytes, number } of lines) {
      const length = Math.min(PIECE, bytes.length);
      this.isLength[length] = 1;
      for (let at = 0; at + GRAM <= bytes.length; at++) this.grams.add(bytes.readInt32BE(at), number);
      for (let end = length; end <= bytes.length; end++) {
        let hash = HASH_SEED;
        for (let back = 1; back <= length; back++) hash = hashed(hash, bytes[end - back] as number);
        this.pieces.add(hash, number);
      }
    }
  }

  /** Whether some secret has these four bytes in a row. */
  hasGram(bytes: number): boolean {
    return this.grams.get(bytes) > 0;
  }

  /** The longest piece, of at most `most` bytes, that ends before `end` in a ring of the last `PIECE` bytes. */
  find(ring: Uint8Array, end: number, most: number): { length: number; number: number } | undefined {
    let found: { length: number; number: number } | undefined;
    for (let length = 1, hash = HASH_SEED; length <= most; length++) {
      hash = hashed(hash, ring[(end - length) % PIECE] as number);
      const number = this.isLength[length] ? this.pieces.get(hash) : 0;
      if (number > 0) found = { length, number };
    }
    return found;
  }
}
