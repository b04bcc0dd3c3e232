import { RESULT_CHARACTERS } from '../../../../sandbox-image/protocol/limits.ts';
import { defineTools, READS, type ToolResult, workspaceTool } from '../../../kernel/tools/tool.ts';
import { counted } from '../../../lib/wording.ts';
import type { History } from '../history.ts';
import { type Changes, inputs } from '../model.ts';
import { describeFile, describeOmissions, describeUncompared, labelOf } from '../wording.ts';

const MAX_FILES = 200;
const LIST_CHARACTERS = 10_000;
const FRAME_CHARACTERS = 1000;

export const showChanges = defineTools((history: History) => {
  return workspaceTool({
    name: 'show_changes',
    title: 'Show changes',
    group: 'history',
    description:
      'Lists and diffs what tools and commands changed since a checkpoint. Default: the last manual one, else the start of the latest work.',
    annotations: READS,
    refersTo: ({ since }) => since,
    input: { since: inputs.checkpoint.optional(), path: inputs.path.optional() },
    subjects: ({ path = '.' }) => ({ paths: [path] }),
    run: ({ since, path }, { workspace, signal }) =>
      history.changes(
        workspace,
        { from: since, path, offset: 0, limit: MAX_FILES, diffCharacters: RESULT_CHARACTERS },
        { signal },
      ),
    omitQuotes(changes, isHidden) {
      const { files, total, diff } = changes;
      if (!diff || (files.length === total && !files.some(({ path }) => isHidden(path)))) return undefined;
      const notice =
        'The diff is left out, as it may hold a file that the policy guards. "path" narrows it to other files.';
      return { output: { ...changes, diff: '' }, notice };
    },
    render,
  });
});

function render({ from, total, isCompared, leftOut, ...changes }: Changes, { path }: { path?: string }): ToolResult {
  const listed = fitting(changes.files, LIST_CHARACTERS, (file) => JSON.stringify(describeFile(file)).length + 30);
  const files = listed.map(({ path, status, before, after }) => ({ path, status, type: (after ?? before)?.type }));
  const room = RESULT_CHARACTERS - FRAME_CHARACTERS - JSON.stringify([files, leftOut]).length;
  const diff = fitting(changes.diff.split(/(?<=\n)/), room, (line) => JSON.stringify(line).length - 2).join('');
  const truncated = changes.diffTruncated || diff.length < changes.diff.length || files.length < total;
  const note = truncated
    ? 'Truncated. "path" narrows this to a folder or file; read_text_file shows a file.'
    : undefined;
  const since = `${from.id} (${[labelOf(from), `${from.createdAt.slice(0, 19)}Z`].filter(Boolean).join(', ')})`;
  const scope = isCompared ? scopeOf(total, leftOut, path) : describeUncompared(path ?? '.');
  const outcome = `${total === 0 ? 'No changes' : counted(total, 'change')}${path ? ` in ${path.slice(0, 200)}` : ''} since ${since}`;
  const lines = [
    ...(isCompared || total > 0
      ? [`${outcome}${total === 0 && leftOut.count > 0 ? ', in what was compared' : ''}.`]
      : []),
    ...listed.map(describeFile),
    ...describeOmissions(leftOut),
    ...(scope ? [scope] : []),
    ...(diff ? ['', diff.slice(0, -1)] : []),
    ...(note ? [`[${note}]`] : []),
  ];
  return {
    text: lines.join('\n'),
    data: { since: from.id, total, isCompared, files, diff, truncated, leftOut, note: note ?? scope },
  };
}

/** Says where "No changes" ends. */
function scopeOf(total: number, { count }: Changes['leftOut'], path: string | undefined): string | undefined {
  if (total > 0 || (path && count === 0)) return undefined;
  return `Not compared: ${count > 0 ? 'what is not covered, ' : ''}the home folder and system packages.`;
}

/** The first items whose sizes add up to no more than `room`. */
function fitting<Item>(items: Item[], room: number, sizeOf: (item: Item) => number): Item[] {
  let left = room;
  return items.filter((item) => {
    left -= sizeOf(item);
    return left >= 0;
  });
}
