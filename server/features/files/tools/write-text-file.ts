import { z } from 'zod';
import { encoding, flag, ifSha256, path, pathSubject } from '../../../kernel/tools/arguments.ts';
import { CHANGES, workspaceTool } from '../../../kernel/tools/tool.ts';
import { counted } from '../../../lib/wording.ts';
import { previewWrite } from './write-preview.ts';

export const writeTextFile = workspaceTool({
  name: 'write_text_file',
  title: 'Write file',
  group: 'files',
  description: 'Creates, replaces or appends to a text file, and makes its parent folders.',
  annotations: CHANGES,
  preview: (input, { workspace }) => previewWrite(input, workspace),
  fillsDisk: true,
  input: { path, content: z.string(), append: flag, if_sha256: ifSha256, encoding },
  subjects: pathSubject,
  run: ({ path, content, append = false, if_sha256, encoding }, { workspace, signal }) =>
    workspace.call('files.write', { path, content, append, ifSha256: if_sha256, encoding }, { signal }),
  render({ path, bytesWritten, sha256, created }, { append }) {
    const verb = created ? 'Created' : append ? 'Appended to' : 'Replaced';
    return `${verb} ${path}: ${counted(bytesWritten, 'byte')} written${sha256 ? `, sha256 ${sha256}` : ''}`;
  },
});
