import { expect } from 'vitest';
import { RESULT_CHARACTERS } from '../../sandbox-image/protocol/limits.ts';

export function numbered(count: number): string {
  return Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join('');
}

export function expectBounded({ text, data }: { text: string; data: unknown }): void {
  expect(text.length).toBeLessThanOrEqual(RESULT_CHARACTERS);
  expect(JSON.stringify(data).length).toBeLessThanOrEqual(RESULT_CHARACTERS);
}
