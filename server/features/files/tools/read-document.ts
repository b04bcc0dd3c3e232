import { z } from 'zod';
import { path, pathSubject } from '../../../kernel/tools/arguments.ts';
import { READS, workspaceTool } from '../../../kernel/tools/tool.ts';
import { noteLine, withNote } from '../../../lib/wording.ts';

export const readDocument = workspaceTool({
  name: 'read_document',
  title: 'Read document',
  group: 'files',
  description: 'Reads a PDF, Word, Excel, PowerPoint, OpenDocument or notebook file. pages: "2-5,9" or a sheet name.',
  annotations: READS,
  input: { path, pages: z.coerce.string().max(1000).optional() },
  subjects: pathSubject,
  async run(input, { workspace, signal }) {
    const reading = await workspace.call('documents.read', input, { signal });
    return withNote(reading, reading.nextPages && `Truncated. pages: "${reading.nextPages}" gets the rest.`);
  },
  render({ text, sheets, note }) {
    const contents = sheets?.map(({ name, pages }) => `"${name}" (page ${pages})`).join(', ');
    return `${contents ? `Sheets: ${contents}\n` : ''}${text.trimEnd()}${noteLine(note)}`;
  },
});
