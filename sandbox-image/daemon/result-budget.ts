import { RESULT_CHARACTERS } from '../protocol/limits.ts';

/** What is left of a result for its content, beside its other fields and notes. */
export const CONTENT_CHARACTERS = RESULT_CHARACTERS - 1000;

/** Counts the items of a list as JSON, the longer of a result's two forms. */
export class ResultBudget {
  private left = CONTENT_CHARACTERS;

  admits(item: unknown): boolean {
    this.left -= JSON.stringify(item).length + 1;
    return this.left >= 0;
  }
}

/** The longest start of `text` that fits `budget` once it is escaped as JSON. */
export function fittingHead(text: string, budget = CONTENT_CHARACTERS): string {
  const length = fittingLength((count) => text.slice(0, count), Math.min(text.length, budget), budget);
  return text.slice(0, splitsPair(text, length) ? length - 1 : length);
}

export function fittingTail(text: string, budget = CONTENT_CHARACTERS): string {
  const length = fittingLength((count) => text.slice(text.length - count), Math.min(text.length, budget), budget);
  const start = text.length - length;
  return text.slice(splitsPair(text, start) ? start + 1 : start);
}

function fittingLength(take: (count: number) => string, most: number, budget: number): number {
  let length = most;
  for (;;) {
    const escaped = JSON.stringify(take(length)).length - 2;
    if (escaped <= budget) return length;
    length = Math.floor((length * budget) / escaped);
  }
}

function splitsPair(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}
