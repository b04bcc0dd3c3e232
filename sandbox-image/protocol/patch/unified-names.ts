import { undecorated } from './model.ts';

export const NO_FILE = '/dev/null';

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const QUOTED = /^"((?:[^"\\]|\\.)*)"/;
/** Copying a diff through a terminal turns the tab before the time into spaces. */
const TIME = / \d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?( [-+]\d{4})?$/;
const GIT_PREFIX = /^[abciow]\//;

/** A name from a header: git quotes unusual ones as C strings, and diff adds a tab and a time. */
export function nameIn(field: string): string {
  const quoted = QUOTED.exec(field.trim())?.[1];
  if (quoted === undefined) return undecorated((field.trim().split('\t')[0] as string).replace(TIME, ''));
  const bytes = Buffer.from(quoted)
    .toString('latin1')
    .replace(/\\([0-7]{3}|.)/g, (_all, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return Buffer.from(bytes, 'latin1').toString();
}

/** Drops git's `a/` and `b/`. A folder that is really called `a` shows on both sides, and stays. */
export function withoutPrefixes(before: string, after: string): [string, string] {
  if (before === NO_FILE) return [before, after.replace(/^b\//, '')];
  if (after === NO_FILE) return [before.replace(/^a\//, ''), after];
  const prefixed = GIT_PREFIX.test(before) && GIT_PREFIX.test(after) && before[0] !== after[0];
  return prefixed ? [before.slice(2), after.slice(2)] : [before, after];
}

/** The path in `diff --git a/x b/x`. It may hold spaces, but is the same on both sides unless a rename names it. */
export function pathInGitHeader(names: string): string {
  const middle = Math.floor(names.length / 2);
  return withoutPrefixes(nameIn(names.slice(0, middle)), nameIn(names.slice(middle + 1)))[1];
}
