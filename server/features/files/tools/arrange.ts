import { flag, path, pathSubject } from '../../../kernel/tools/arguments.ts';
import { ADDS, CHANGES, workspaceTool } from '../../../kernel/tools/tool.ts';
import { withNote } from '../../../lib/wording.ts';

export const createDirectory = workspaceTool({
  name: 'create_directory',
  title: 'Create folder',
  group: 'files',
  description: 'Makes a folder and its parents. Succeeds if it is already there.',
  annotations: { ...ADDS, idempotentHint: true },
  input: { path },
  subjects: pathSubject,
  run: ({ path }, { workspace, signal }) => workspace.call('files.createDirectory', { path }, { signal }),
  render: ({ path, created }) => (created ? `Created ${path}/` : `${path}/ is already there.`),
});

export const movePath = workspaceTool({
  name: 'move_path',
  title: 'Move or rename',
  group: 'files',
  description:
    'Moves or renames a file or folder. "to" is the whole new path, and is refused if it exists, unless overwrite.',
  annotations: CHANGES,
  input: { from: path, to: path, overwrite: flag },
  subjects: ({ from, to }) => ({ paths: [from, to] }),
  run: ({ from, to, overwrite = false }, { workspace, signal }) =>
    workspace.call('files.move', { from, to, overwrite }, { signal }),
  render: ({ from, to, replaced }) => `Moved ${from} to ${to}${replaced ? ', replacing what was there' : ''}.`,
});

export const deletePath = workspaceTool({
  name: 'delete_path',
  title: 'Delete file or folder',
  group: 'files',
  description:
    'Moves a file or folder to a trash, or deletes it for good if permanent. A folder with contents needs recursive.',
  annotations: CHANGES,
  sweeps: ({ recursive, permanent }) => recursive === true && permanent === true,
  input: { path, recursive: flag, permanent: flag },
  subjects: pathSubject,
  async run({ path, recursive = false, permanent = false }, { workspace, signal }) {
    const deleted = await workspace.call('files.delete', { path, recursive, permanent }, { signal });
    const restore = JSON.stringify({ from: deleted.trashPath, to: deleted.path });
    return withNote(deleted, deleted.trashPath && `move_path ${restore} brings it back, for up to 7 days.`);
  },
  render: ({ path, note }) => (note ? `Moved ${path} to the trash. ${note}` : `Deleted ${path} for good.`),
});
