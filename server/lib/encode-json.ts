import { randomUUID } from 'node:crypto';
import type { Steps } from './steps.ts';

const STEP_CHARACTERS = 256 * 1024;

/** Gives a value's JSON to `take` in pieces, with a step for each part of a long text. */
export function* encodeJson(value: object, take: (piece: string) => void): Steps<void> {
  const longTexts: string[] = [];
  const marker = randomUUID();
  const outline = JSON.stringify(value, (_key, field) => {
    if (typeof field !== 'string' || field.length <= STEP_CHARACTERS) return field;
    longTexts.push(field);
    return marker;
  });
  for (const [index, piece] of outline.split(marker).entries()) {
    take(piece);
    const text = longTexts[index] ?? '';
    // A character that a step divides becomes two escapes, which a parser joins again.
    for (let at = 0; at < text.length; at += STEP_CHARACTERS) {
      take(JSON.stringify(text.slice(at, at + STEP_CHARACTERS)).slice(1, -1));
      yield;
    }
  }
}
