import { expect, test } from 'vitest';
import { summarise } from '../../server/kernel/audit/summary.ts';

test('of many long texts in lists only the first few are masked and shown, and an argument of its own always is', () => {
  const long = 'x'.repeat(3000);
  const seen: string[] = [];
  const summary: any = summarise({ paths: Array(20).fill(long), command: `ls ${long}` }, (text) => {
    seen.push(text);
    return text;
  });
  expect(seen).toHaveLength(5);
  expect(summary.paths.slice(4)).toEqual(Array(16).fill('[3000 characters]'));
  expect(summary.command).toMatch(/^ls x+… \[3003 characters\]$/);
});
