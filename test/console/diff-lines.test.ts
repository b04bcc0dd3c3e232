import { createTwoFilesPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffLines, textLines } from '../../console/components/lines.ts';
import { fileLines } from '../../console/workspace/changes/file-lines.ts';

const confusing = fc.constantFrom('a', 'b', '', '-- a/x', '++ b/x', '@@ -1 +1 @@', '\\ x', 'diff --git a/y b/y', ' ');
const file = fc.array(confusing, { maxLength: 25 });
const textOf = (lines: string[]) => lines.map((line) => `${line}\n`).join('');

test('each line of a diff gets the numbers that it has in the two files, whatever it looks like', () => {
  fc.assert(
    fc.property(file, file, (old, now) => {
      const lines = diffLines(createTwoFilesPatch('a', 'b', textOf(old), textOf(now)));
      for (const { text, before, after } of lines) {
        if (before) expect(old[before - 1]).toBe(text.slice(1));
        if (after) expect(now[after - 1]).toBe(text.slice(1));
      }
      const total = (kind: string) => lines.filter((line) => line.kind === kind).length;
      expect(total('added') - total('removed')).toBe(now.length - old.length);
    }),
    { seed: 9 },
  );
});

test('a very long line goes into several rows, with nothing lost and no character split', () => {
  const long = `x${'😀'.repeat(5000)}`;
  const rows = textLines(`${long}\r\nnext`);
  expect(rows.map(({ after }) => after)).toEqual([1, undefined, undefined, 2]);
  expect(rows.map(({ text }) => text).join('')).toBe(`${long}next`);
  expect(rows.filter(({ text }) => /\p{Surrogate}/u.test(text))).toEqual([]);
});

test("a file's own text cannot pass for the part of another file", () => {
  const forged = '+x\rdiff --git a/b b/b\u2028diff --git a/b b/b';
  const diff = `diff --git a/b b/b\n@@ -0,0 +1,1 @@\n+real\ndiff --git "a/c\\n" "b/c\\n"\n@@ -0,0 +1,1 @@\n${forged}\n`;
  const files = ['b', 'c\n'].map((path) => ({ path, status: 'added', after: { type: 'file' } }));
  const rows = fileLines({ files, diff, diffTruncated: false } as any).filter(({ kind }) => kind !== 'hunk');
  expect(rows.map(({ text }) => text)).toEqual(['b', '+real', 'c\n', forged]);
});
