import { z } from 'zod';
import type { fileOperations } from '../../../../sandbox-image/protocol/files.ts';
import type { OutputOf } from '../../../../sandbox-image/protocol/operation.ts';
import { flag, pathSubject } from '../../../kernel/tools/arguments.ts';
import { READS, workspaceTool } from '../../../kernel/tools/tool.ts';
import { counted, noteLine, withNote } from '../../../lib/wording.ts';

type Listing = OutputOf<(typeof fileOperations)['files.list']>;

export const listFiles = workspaceTool({
  name: 'list_files',
  title: 'List files',
  group: 'files',
  description: 'Lists a folder, with sizes in bytes. node_modules and .git are opened only when named.',
  annotations: READS,
  input: {
    path: z.string().optional(),
    depth: z.int().min(1).optional().describe('Default 1'),
    include_hidden: flag,
    ignore: z.array(z.string().min(1)).optional().describe('Globs to leave out'),
    offset: z.int().min(0).optional(),
  },
  subjects: pathSubject,
  async run({ path = '.', depth = 1, include_hidden = false, ignore = [], offset = 0 }, { workspace, signal }) {
    const input = { path, depth, includeHidden: include_hidden, ignore, offset };
    const listing = await workspace.call('files.list', input, { signal });
    return withNote(listing, noteFor(listing));
  },
  render: ({ path, entries, note }) => (entries.map(describe).join('\n') || `No entries in ${path}.`) + noteLine(note),
});

function describe({ path, type, size, target, unopened }: Listing['entries'][number]): string {
  if (type === 'directory')
    return `${path}/${unopened ? ` (${unopened === 'skipped' ? 'not opened' : unopened})` : ''}`;
  if (type === 'symlink') return `${path} -> ${target}`;
  return `${path} (${type === 'file' ? size : 'special file'})`;
}

function noteFor({ nextOffset, hiddenSkipped, ignoredSkipped }: Listing): string {
  const notes = [
    nextOffset && `Truncated: offset: ${nextOffset} lists more.`,
    hiddenSkipped && `${counted(hiddenSkipped, 'hidden entry', 'hidden entries')} left out; include_hidden lists them.`,
    ignoredSkipped && `${counted(ignoredSkipped, 'entry', 'entries')} left out by ignore.`,
  ];
  return notes.filter(Boolean).join(' ');
}
