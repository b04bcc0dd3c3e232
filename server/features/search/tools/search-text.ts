import { z } from 'zod';
import type { Match } from '../../../../sandbox-image/protocol/search.ts';
import { flag } from '../../../kernel/tools/arguments.ts';
import { READS, workspaceTool } from '../../../kernel/tools/tool.ts';
import { MATCHES_OMITTED } from '../../../kernel/tools/traits.ts';
import { withNote } from '../../../lib/wording.ts';
import { coverageNote, renderFound, searchSubjects } from './coverage.ts';

const MAX_CONTEXT_LINES = 50;

export const searchText = workspaceTool({
  name: 'search_text',
  title: 'Search text',
  group: 'search',
  description:
    'Searches files line by line for a regular expression (ripgrep). Skips .git, node_modules, binary files and what .gitignore names, unless path names it.',
  annotations: READS,
  input: {
    pattern: z.string().min(1).max(20_000),
    path: z.string().optional(),
    glob: z.string().max(1000).optional().describe('Such as *.{ts,tsx}, src/**/*.py or !*.md'),
    max_results: z.int().min(1).optional().describe('In all. Default 100'),
    context_lines: z.int().min(0).max(MAX_CONTEXT_LINES).optional(),
    ignore_case: flag,
    literal: flag,
    include_ignored: flag,
    files_only: flag,
  },
  subjects: ({ path, glob }) => searchSubjects(path, glob?.trim()),
  async run({ pattern, glob, path = '.', ...options }, { workspace, signal }) {
    const query = {
      pattern,
      glob,
      path,
      maxResults: options.max_results ?? 100,
      ignoreCase: options.ignore_case ?? false,
      literal: options.literal ?? false,
      includeIgnored: options.include_ignored ?? false,
    };
    const found = options.files_only
      ? await workspace.call('search.files', query, { signal })
      : await workspace.call('search.lines', { ...query, contextLines: options.context_lines ?? 0 }, { signal });
    const isEmpty = ('files' in found ? found.files : found.matches).length === 0;
    const files = glob ? `text files matching ${glob}` : 'text files';
    const nothing =
      isEmpty && `No match for ${JSON.stringify(pattern.slice(0, 200))} in the ${files} at ${found.path}.`;
    return withNote(found, coverageNote(found, nothing));
  },
  omitQuotes(found, isHidden) {
    const notice = MATCHES_OMITTED;
    if ('files' in found)
      return found.files.some(isHidden)
        ? { output: { ...found, files: found.files.filter((file) => !isHidden(file)) }, notice }
        : undefined;
    const matches = found.matches.filter(({ file }) => !isHidden(file));
    return matches.length < found.matches.length ? { output: { ...found, matches }, notice } : undefined;
  },
  render: (found) => renderFound('files' in found ? found.files : matchLines(found.matches), found.note),
});

/** As ripgrep shows them to a person: each file's name once, then `line:text` for a match and `line-text` for context. */
function matchLines(matches: Match[]): string[] {
  return matches.flatMap(({ file, line, column, text, before = [], after = [] }, index) => {
    const context = (lines: typeof before): string[] => lines.map((each) => `${each.line}-${each.text}`);
    const heading = file === matches[index - 1]?.file ? [] : [index > 0 ? `\n${file}` : file];
    return [...heading, ...context(before), `${line}:${column ? `[column ${column}] ` : ''}${text}`, ...context(after)];
  });
}
