import { posix } from 'node:path';
import type { Coverage } from '../../../../sandbox-image/protocol/search.ts';
import type { Subjects } from '../../../kernel/tools/tool.ts';
import { counted } from '../../../lib/wording.ts';

const TRUNCATIONS = {
  max_results: 'Truncated: there are more. A higher max_results or a narrower search gets them.',
  size: 'Truncated: one result holds no more. A narrower path, glob or pattern gets the rest.',
  time: 'Truncated: the search ran out of time. A narrower path or glob gets the rest.',
};

/** Says what a search left out. `nothing` describes the search, if it found nothing. */
export function coverageNote({ truncatedBy, skippedIgnored, unreadable }: Coverage, nothing: string | false): string {
  const notes = [
    nothing,
    nothing &&
      skippedIgnored &&
      'Skipped: .git, symlinks, and also node_modules, .venv and what .gitignore names (include_ignored adds those).',
    truncatedBy && TRUNCATIONS[truncatedBy],
    unreadable > 0 && `${counted(unreadable, 'path')} could not be opened.`,
  ];
  return notes.filter(Boolean).join(' ');
}

/** A glob may name folders of its own, so it counts as a path. */
export function searchSubjects(path = '.', glob?: string): Subjects {
  if (!glob?.includes('/') || glob.startsWith('!')) return { paths: [path] };
  return { paths: [path, posix.isAbsolute(glob) ? glob : posix.join(path, glob)] };
}

export function renderFound(lines: string[], note: string | undefined): string {
  if (lines.length === 0) return note ?? '';
  return [...lines, ...(note ? [`[${note}]`] : [])].join('\n');
}
