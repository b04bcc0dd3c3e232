import { statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { requireRegular } from '../files/regular-file.ts';
import type { WorkspacePaths } from '../paths.ts';
import { globMatcher } from './glob-matcher.ts';
import { DEPENDENCY_FOLDERS, isIgnoredFolder } from './ignored-folder.ts';

const GLOB_SYNTAX = /[*?[\]{}\\]/;
/** Name patterns that ripgrep and the matcher are sure to read alike. */
const PLAIN_NAME = /^(?!.*\.\.)([\w.*?+@ -]|\{[\w.*-]+(,[\w.*-]+)+\})+$/;

/** Which files a search covers. */
export interface Scope {
  /** What was searched, as the agent knows it. */
  name: string;
  skipsIgnored: boolean;
  /** Absent if a glob starts with a folder that does not exist. */
  run?: { cwd: string; args: string[]; ignoreRules?: string };
  /** Turns a path that ripgrep printed into one for the agent, if the glob admits it. */
  admit(printed: string): string | undefined;
}

interface ScopeInput {
  path: string;
  glob?: string;
  includeIgnored: boolean;
}

export async function scopeOf(
  paths: WorkspacePaths,
  { path, glob: typed = '', includeIgnored }: ScopeInput,
): Promise<Scope> {
  const named = paths.resolve(path);
  const name = paths.display(named);
  const stats = statSync(named);
  if (!stats.isDirectory()) {
    requireRegular(stats, name);
    // A file named outright is searched whatever it holds: a log may have a stray NUL.
    const args = ['--text', '--', `./${basename(named)}`];
    return { name, skipsIgnored: false, run: { cwd: dirname(named), args }, admit: () => name };
  }

  const glob = typed.trim().replace(/(?<=.)\/$/, '/**');
  const excludes = glob.startsWith('!');
  const { base, rest } = splitGlob(excludes ? '' : glob);
  const cwd = base === '' ? named : paths.resolve(isAbsolute(base) ? base : join(named, base));
  const skipsIgnored = !includeIgnored && !(await isIgnoredFolder(paths.root, cwd));
  const anchored = glob.includes('/');
  const matches = rest === '' ? undefined : await globMatcher(rest, anchored);
  const args = [
    '--hidden',
    '--glob=!.git',
    ...(skipsIgnored ? ['--no-require-git', '--no-ignore-messages', ...withoutDependencies(rest)] : ['--no-ignore']),
    ...(excludes ? [`--glob=${glob}`] : narrowing(rest, anchored)),
    '--',
    './',
  ];
  const prefix = cwd === paths.root ? '' : join(paths.display(cwd), '/');
  return {
    name,
    skipsIgnored,
    run: statSync(cwd, { throwIfNoEntry: false })?.isDirectory()
      ? { cwd, args, ignoreRules: rulesFor(rest) }
      : undefined,
    admit: (printed) => (!matches || matches(printed.slice(2)) ? prefix + printed.slice(2) : undefined),
  };
}

function withoutDependencies(glob: string): string[] {
  return DEPENDENCY_FOLDERS.filter((name) => !glob.includes(name)).map((name) => `--glob=!${name}/`);
}

/** The folders that a glob starts with are named outright, and the search starts there. */
function splitGlob(glob: string): { base: string; rest: string } {
  const parts = glob.split('/');
  const firstPattern = parts.findIndex((part, index) => index === parts.length - 1 || GLOB_SYNTAX.test(part));
  const base = parts.slice(0, firstPattern).join('/') || (glob.startsWith('/') ? '/' : '');
  return { base, rest: parts.slice(firstPattern).join('/') };
}

/** Spares ripgrep the files that cannot match. Not with `--glob`, which would bring ignored files back in. */
function narrowing(glob: string, anchored: boolean): string[] {
  const parts = glob.split('/');
  const name = parts.at(-1) as string;
  const isAnyName = /^\*+$/.test(name);
  return [
    ...(PLAIN_NAME.test(name) && !isAnyName && !name.includes('**')
      ? [`--type-add=wanted:${name}`, '--type=wanted']
      : []),
    ...(anchored && !glob.includes('**') ? [`--max-depth=${parts.length}`] : []),
  ];
}

/** Narrows by folder too, as ignore rules of the lowest rank: every file is left out but those that the glob names. */
function rulesFor(glob: string): string | undefined {
  const parts = glob.split('/');
  const isPlain = parts.every((part) => part === '**' || (PLAIN_NAME.test(part) && !/\*\*| $|^\.$/.test(part)));
  const namesFolder = parts.slice(0, -1).some((part) => !/^\*+$/.test(part));
  return isPlain && namesFolder ? `*\n!*/\n!/${glob}\n` : undefined;
}
