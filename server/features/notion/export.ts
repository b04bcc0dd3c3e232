import { posix } from 'node:path';
import type { PageObjectResponse } from '@notionhq/client';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Notion } from './api/client.ts';
import { locate, titleOf } from './api/locate.ts';
import { attachmentFolder, freshName, safeName } from './file-names.ts';
import { block, walk } from './markdown/document.ts';
import { frontMatter } from './markdown/front-matter.ts';
import { renderMarkdown } from './markdown/render.ts';
import { DownloadFailed, download } from './reading/attachments.ts';
import { fileNameIn, readBlocks } from './reading/blocks.ts';
import { Table } from './reading/csv.ts';
import { propertiesOf } from './reading/properties.ts';
import type { WorkspaceFiles } from './workspace-files.ts';

const OTHER_FORMATS = ['.md', '.csv', '.tsv', '.xlsx', '.xls', '.json', '.html', '.pdf', '.docx'];

export interface Exported {
  title: string;
  type: 'page' | 'database';
  path: string;
  bytes: number;
  /** Where the replaced file was moved. */
  replacedCopy?: string;
  rows?: number;
  columns?: string[];
  attachments?: number;
  attachmentFolder?: string;
  notes: string[];
}

export interface ExportRequest {
  source: string;
  path: string;
  largestAttachmentMb: number;
}

export async function exportFromNotion(
  notion: Notion,
  files: WorkspaceFiles,
  request: ExportRequest,
): Promise<Exported> {
  const target = await files.describe(request.path);
  const found = await locate(notion, request.source);
  const title = titleOf(found);
  const [type, extension] = found.object === 'page' ? (['page', '.md'] as const) : (['database', '.csv'] as const);
  const isFolder = target.kind === 'folder' || request.path.endsWith('/');
  const path = isFolder ? posix.join(target.path, safeName(title, 'Untitled') + extension) : request.path;
  const given = posix.extname(path).toLowerCase();
  if (given !== extension && OTHER_FORMATS.includes(given))
    throw new BerthError('E_INVALID_ARGUMENT', `"${title}" is a ${type}. Give a path that ends in ${extension}.`);
  if (isFolder) await files.describe(path);
  if (found.object === 'page')
    return { title, type, ...(await exportPage(notion, files, found, { ...request, path })) };

  const table = new Table(notion, found);
  const { path: written, size, replacedCopy } = await files.write(path, table.chunks());
  return { title, type, path: written, bytes: size, replacedCopy, rows: table.rows, columns: table.columns, notes: [] };
}

async function exportPage(
  notion: Notion,
  files: WorkspaceFiles,
  page: PageObjectResponse,
  { path, largestAttachmentMb }: ExportRequest,
): Promise<Omit<Exported, 'title' | 'type'>> {
  const blocks = await readBlocks(notion, page.id);
  const properties = await propertiesOf(notion, page);
  const hosted = [...walk(blocks)].map(([each]) => each).filter(({ origin }) => origin?.hostsFile);
  const folder = attachmentFolder(path);
  const taken = new Map<string, number>();
  const notes: string[] = [];
  for (const [index, each] of hosted.entries()) {
    const { source = '', origin: { id = '' } = {} } = each;
    const name = freshName(safeName(fileNameIn(source), 'file'), taken);
    notion.watcher.progress(`Downloading attachment ${index + 1} of ${hosted.length}.`);
    try {
      await files.write(posix.join(folder, name), download(notion, id, source, largestAttachmentMb));
      each.source = `${posix.basename(folder).replace(/[%#?:]/g, encodeURIComponent)}/${name}`;
    } catch (error) {
      if (!(error instanceof DownloadFailed)) throw error;
      notes.push(`${name} could not be downloaded (${error.message}), so its link leads to Notion.`);
      each.source = `${page.url}#${id.replaceAll('-', '')}`;
    }
  }
  const heading = block('heading_1', [{ text: titleOf(page) }]);
  const markdown = `${frontMatter(properties)}${renderMarkdown([heading, ...blocks])}\n`;
  const { path: written, size, replacedCopy } = await files.write(path, [Buffer.from(markdown)]);
  const attachments = hosted.length - notes.length;
  return {
    path: written,
    bytes: size,
    replacedCopy,
    attachments,
    attachmentFolder: attachments > 0 ? folder : undefined,
    notes,
  };
}
