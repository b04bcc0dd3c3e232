import { join } from 'node:path';
import { BerthError } from '../../protocol/errors.ts';
import type { InputOf } from '../../protocol/operation.ts';
import type { FileList, searchOperations } from '../../protocol/search.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers } from '../handlers.ts';
import { FileCollector } from './file-collector.ts';
import { MatchCollector } from './match-collector.ts';
import { runRipgrep } from './ripgrep.ts';
import { scopeOf } from './scope.ts';

type Query = InputOf<(typeof searchOperations)['search.files']>;
type Files = Pick<Query, 'path' | 'glob' | 'includeIgnored' | 'maxResults'>;

const LINE_FORMAT = ['--with-filename', '--no-heading', '--line-number', '--column', '--no-context-separator'];

/** ripgrep's own sorting would make it search one file at a time, so results are sorted here. */
export function searchHandlers({ paths, bundleDir, stateDir }: DaemonContext): Handlers<typeof searchOperations> {
  const program = join(bundleDir, 'rg');

  async function findFiles(input: Files, args: string[], signal: AbortSignal): Promise<FileList> {
    const scope = await scopeOf(paths, input);
    const collector = new FileCollector(scope, input.maxResults);
    const coverage = await runRipgrep({ program, stateDir, args, scope, collector, signal });
    return { ...coverage, files: collector.files.sort() };
  }

  return {
    'search.glob': (input, { signal }) => findFiles(input, ['--files'], signal),
    'search.files': (input, { signal }) => findFiles(input, ['--files-with-matches', ...patternArgs(input)], signal),
    'search.lines': async (input, { signal }) => {
      const { maxResults, contextLines } = input;
      // The count also bounds what ripgrep holds in memory for one file.
      const args = [
        ...LINE_FORMAT,
        `--context=${contextLines}`,
        `--max-count=${maxResults + 1}`,
        ...patternArgs(input),
      ];
      const scope = await scopeOf(paths, input);
      const collector = new MatchCollector(scope, maxResults, contextLines);
      const coverage = await runRipgrep({ program, stateDir, args, scope, collector, signal });
      const matches = collector.matches.sort((a, b) =>
        a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1,
      );
      return { ...coverage, matches };
    },
  };
}

function patternArgs({ pattern, literal, ignoreCase }: Query): string[] {
  const tokens: string[] = literal ? [] : (pattern.match(/\\.|\[(?:\\.|[^\]\\])*\]/g) ?? []);
  // PCRE2 would take such a pattern and find nothing.
  if (/[\n\0]/.test(pattern) || tokens.includes('\\n')) {
    throw new BerthError(
      'E_INVALID_ARGUMENT',
      'A pattern matches within one line, so it cannot hold a newline or NUL. Search for one line with context_lines, or run `rg -U`.',
    );
  }
  return [
    // The second engine adds look-around and backreferences.
    literal ? '--fixed-strings' : '--engine=auto',
    ...(ignoreCase ? ['--ignore-case'] : []),
    ...(!literal && pattern.includes('$') ? ['--crlf'] : []),
    '--regexp',
    pattern,
  ];
}
