import { z } from 'zod';
import type { InputOf } from '../../../../sandbox-image/protocol/operation.ts';
import type { Operations } from '../../../../sandbox-image/protocol/operations.ts';
import { encoding, flag, ifSha256, path, pathSubject } from '../../../kernel/tools/arguments.ts';
import { CHANGES, workspaceTool } from '../../../kernel/tools/tool.ts';
import { counted, noteLine, withNote } from '../../../lib/wording.ts';

const MAX_EDITS = 1000;

const edit = z.strictObject({
  old_string: z.string().min(1),
  new_string: z.string(),
  expected_occurrences: z.int().min(1).optional(),
});

const input = { path, edits: z.array(edit).min(1).max(MAX_EDITS), dry_run: flag, if_sha256: ifSha256, encoding };

function requestOf(
  { path, edits, if_sha256, encoding }: z.output<z.ZodObject<typeof input>>,
  dryRun: boolean,
): InputOf<Operations['files.edit']> {
  const spelled = edits.map((each) => ({
    oldString: each.old_string,
    newString: each.new_string,
    occurrences: each.expected_occurrences ?? 1,
  }));
  return { path, edits: spelled, dryRun, ifSha256: if_sha256, encoding };
}

export const editTextFile = workspaceTool({
  name: 'edit_text_file',
  title: 'Edit file',
  group: 'files',
  description:
    'Replaces exact text in a file and gives the diff. Edits apply in order, all or none. Each old_string has to occur once, or expected_occurrences times. Line endings stay.',
  annotations: CHANGES,
  fillsDisk: true,
  input,
  subjects: pathSubject,
  async preview(input, { workspace, signal }) {
    const { diff, truncated } = await workspace.call('files.edit', requestOf(input, true), { signal });
    return { kind: 'diff', text: `${diff}${truncated ? '\n[The diff is cut here. The input has every edit.]' : ''}` };
  },
  async run({ dry_run: dryRun = false, ...input }, { workspace, signal }) {
    const result = await workspace.call('files.edit', requestOf(input, dryRun), { signal });
    const note = result.truncated ? 'The diff is truncated; read_text_file shows the file.' : undefined;
    return withNote({ ...result, dryRun }, note);
  },
  render({ path, diff, replacements, sha256, dryRun, note }) {
    if (diff === '') return `${path} is unchanged: the new text equals the old. sha256 ${sha256}`;
    const outcome = dryRun ? `Dry run, ${path} is unchanged` : `Edited ${path}`;
    return `${outcome}: ${counted(replacements, 'replacement')}, sha256 ${sha256}\n${diff}${noteLine(note)}`;
  },
});
