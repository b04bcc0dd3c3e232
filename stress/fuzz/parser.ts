import fc from 'fast-check';
import { BerthError } from '../../sandbox-image/protocol/errors.ts';

/** One of Berth's parsers, as the fuzzer sees it. */
export interface Parser {
  /** What its inputs are made of. They are strung together at random, and repeated up to `longest`. */
  tokens: string[];
  /** The most characters that can reach it. */
  longest: number;
  /** May throw `BerthError`, and nothing else. */
  parse(input: string): unknown;
  /** What must be true of inputs whose meaning is known. */
  laws: Record<string, fc.IProperty<unknown>>;
}

export function soupOf(tokens: string[], maxLength: number): fc.Arbitrary<string> {
  const piece = fc.oneof(
    { arbitrary: fc.constantFrom(...tokens), weight: 12 },
    fc.string({ unit: 'binary', maxLength: 2 }),
  );
  return fc.array(piece, { maxLength, size: 'max' }).map((pieces) => pieces.join(''));
}

export function inPieces(bytes: Buffer, length: number): Buffer[] {
  const count = Math.ceil(bytes.length / length);
  return Array.from({ length: count }, (_, index) => bytes.subarray(index * length, (index + 1) * length));
}

export function unlessRefused<Value>(parse: () => Value): Value | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof BerthError && error.code !== 'E_INTERNAL') return undefined;
    throw error;
  }
}

export function law<Input>(input: fc.Arbitrary<Input>, check: (input: Input) => void): fc.IProperty<unknown> {
  return fc.property(input, check) as fc.IProperty<unknown>;
}
