import { InvalidArgumentError } from 'commander';

/** Reads an option such as `-n 50`. */
export function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Expected a whole number of 1 or more.');
  return Number(text);
}
