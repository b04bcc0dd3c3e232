import { randomUUID } from 'node:crypto';
import type { Steps } from './steps.ts';

const STEP_CHARACTERS = 64 * 1024;
/** A value can hold thousands of texts, so even those of a few lines are left out of its outline. */
const SHORT_CHARACTERS = 256;

/** Gives `take` what `JSON.stringify` makes of a value, in pieces, with a step for each part of a long text. */
export function* encodeJson(
  value: object,
  take: (piece: string) => void,
  replace = (field: unknown): unknown => field,
): Steps<void> {
  const longTexts: string[] = [];
  const marker = randomUUID();
  const outline = JSON.stringify(value, (_key, field) => {
    if (typeof field !== 'string' || field.length <= SHORT_CHARACTERS) return replace(field);
    longTexts.push(field);
    return marker;
  });
  for (const [index, piece] of outline.split(marker).entries()) {
    take(piece);
    const text = longTexts[index] ?? '';
    for (let at = 0, end = 0; at < text.length; at = end) {
      end = at + STEP_CHARACTERS;
      // Half of a character would become an escape.
      if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
      take(JSON.stringify(text.slice(at, end)).slice(1, -1));
      yield;
    }
  }
}
