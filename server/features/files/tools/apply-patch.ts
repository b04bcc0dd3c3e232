import { z } from 'zod';
import { flag } from '../../../kernel/tools/arguments.ts';
import { CHANGES, workspaceTool } from '../../../kernel/tools/tool.ts';
import { counted } from '../../../lib/wording.ts';
import { readPatchPaths } from '../patch-paths.ts';

export const applyPatch = workspaceTool({
  name: 'apply_patch',
  title: 'Apply patch',
  group: 'files',
  description:
    'Applies a unified diff or a "*** Begin Patch" block that adds, changes, moves or deletes files, all or nothing. Line numbers may be off; context has to match.',
  annotations: CHANGES,
  preview: ({ patch }) => ({ kind: 'diff', text: patch }),
  fillsDisk: true,
  input: { patch: z.string(), dry_run: flag },
  subjects: async ({ patch }) => ({ paths: await readPatchPaths(patch) }),
  async run({ patch, dry_run: dryRun = false }, { workspace, signal }) {
    return { ...(await workspace.call('files.patch', { patch, dryRun }, { signal })), dryRun };
  },
  render({ files, totalFiles, truncated, dryRun }) {
    const lines = files.map(({ action, path, from, additions, deletions, trashPath }) => {
      const counts = additions + deletions > 0 ? ` (+${additions} -${deletions})` : '';
      return `${action} ${from ? `${from} to ` : ''}${path}${counts}${trashPath ? `, kept at ${trashPath}` : ''}`;
    });
    const outcome = dryRun ? 'Dry run, nothing written. The patch applies to' : 'Patched';
    const more = truncated ? [`[Truncated: ${totalFiles - files.length} more, as the patch names them.]`] : [];
    return [`${outcome} ${counted(totalFiles, 'file')}:`, ...lines, ...more].join('\n');
  },
});
