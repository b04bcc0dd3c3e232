import { z } from 'zod';
import { path, pathSubject } from '../../../kernel/tools/arguments.ts';
import { ADDS, CHANGES, defineTools, workspaceTool } from '../../../kernel/tools/tool.ts';
import type { Exported } from '../export.ts';
import { notionId } from '../ids.ts';
import { PUBLISHING_TOOL } from '../pages-service.ts';
import { connection, describeWrite, type NotionAccess, optionalId, withFewNotes } from './access.ts';

export const notionFileTools = defineTools(
  ({ isConnected, markdown, open }: NotionAccess, largestAttachmentMb: number) => {
    const shared = { group: 'notion', availableTo: isConnected, subjects: pathSubject } as const;
    return [
      workspaceTool({
        name: 'notion_export',
        title: 'Export from Notion',
        description:
          'Saves a Notion page as Markdown with its attachments, or a database as CSV. path is a file, or a folder/.',
        ...shared,
        annotations: { ...CHANGES, idempotentHint: true, openWorldHint: true },
        fillsDisk: true,
        input: { source: notionId, path, connection },
        async run({ source, path, connection }, context) {
          const { exportFromNotion } = await import('../export.ts');
          const { WorkspaceFiles } = await import('../workspace-files.ts');
          const [notion, files] = [await open(context, connection), new WorkspaceFiles(context)];
          return withFewNotes(await exportFromNotion(notion, files, { source, path, largestAttachmentMb }));
        },
        render: renderExport,
      }),
      workspaceTool({
        name: PUBLISHING_TOOL,
        title: 'Publish to Notion',
        description:
          'Puts a file on a new Notion page: Markdown with its images, others attached. pageId alone appends there; with title it is the parent.',
        ...shared,
        annotations: { ...ADDS, openWorldHint: true },
        input: { path, pageId: optionalId, title: z.string().optional(), encoding: z.string().optional(), connection },
        async run({ connection, ...request }, context) {
          const { publish } = await import('../publish.ts');
          const { WorkspaceFiles } = await import('../workspace-files.ts');
          return withFewNotes(
            await publish(await open(context, connection), markdown, new WorkspaceFiles(context), request),
          );
        },
        render: describeWrite,
      }),
    ];
  },
);

function renderExport(exported: Exported): string {
  const { title, path, bytes, rows, columns, attachments, attachmentFolder, replacedCopy, notes } = exported;
  return [
    `Wrote "${title}" to ${path} (${bytes} bytes).`,
    columns && `Rows: ${rows}, as UTF-8 with a BOM. Columns: ${JSON.stringify(columns)}`,
    attachmentFolder && `Attachments: ${attachments}, in ${attachmentFolder}/`,
    replacedCopy && `The file that was there is kept as ${replacedCopy}.`,
    ...notes,
  ]
    .filter(Boolean)
    .join('\n');
}
