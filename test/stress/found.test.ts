import { expect, test } from 'vitest';
import { WorkspacePaths } from '../../sandbox-image/daemon/paths.ts';
import { treePath } from '../../server/features/history/paths.ts';
import { CommandPattern } from '../../server/features/policy/rules/command-pattern.ts';
import { spelledPath } from '../../server/features/policy/rules/path-pattern.ts';
import { readScript } from '../../server/features/policy/rules/script.ts';

test.each(['a() ', 'coproc '])('a command is still found behind thousands of nested "%s"', (nesting) => {
  const { invocations, isPlain } = readScript(`${nesting.repeat(18_000)}git push`);
  expect(invocations.some((each) => new CommandPattern('git push').occursIn(each))).toBe(true);
  expect(isPlain).toBe(false);
});

test('an overlong path is never resolved whole, even if it comes to a short one', () => {
  const path = `${'folder/../'.repeat(1000)}last`;
  expect(() => new WorkspacePaths(import.meta.dirname).resolve(path)).toThrow(/too long/);
  expect(() => treePath(path)).toThrow(/4095 bytes/);
  expect(spelledPath(path)).not.toContain('last');
});
