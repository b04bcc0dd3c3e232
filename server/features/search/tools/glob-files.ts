import { z } from 'zod';
import { flag } from '../../../kernel/tools/arguments.ts';
import { READS, workspaceTool } from '../../../kernel/tools/tool.ts';
import { withNote } from '../../../lib/wording.ts';
import { coverageNote, renderFound, searchSubjects } from './coverage.ts';

export const globFiles = workspaceTool({
  name: 'glob_files',
  title: 'Find files',
  group: 'search',
  description:
    'Finds files by a glob such as src/**/*.{ts,tsx}. One without a slash matches names at any depth. Skips .git, node_modules and what .gitignore names.',
  annotations: READS,
  input: {
    pattern: z.string().trim().min(1).max(1000),
    path: z.string().optional(),
    max_results: z.int().min(1).optional().describe('Default 500'),
    include_ignored: flag,
  },
  subjects: ({ path, pattern }) => searchSubjects(path, pattern),
  async run({ pattern, path = '.', max_results = 500, include_ignored = false }, { workspace, signal }) {
    const query = { glob: pattern, path, maxResults: max_results, includeIgnored: include_ignored };
    const found = await workspace.call('search.glob', query, { signal });
    return withNote(
      found,
      coverageNote(found, found.files.length === 0 && `No file at ${found.path} matches ${pattern}.`),
    );
  },
  render: ({ files, note }) => renderFound(files, note),
});
