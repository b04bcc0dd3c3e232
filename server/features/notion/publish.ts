import { posix } from 'node:path';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Notion } from './api/client.ts';
import { block, textOf } from './markdown/document.ts';
import { splitFrontMatter } from './markdown/front-matter.ts';
import type { ParserThread } from './markdown/parser-thread.ts';
import type { WorkspaceFiles } from './workspace-files.ts';
import { findReferences, uploadableOf } from './writing/references.ts';
import { locateParent, type Outcome, write } from './writing/write.ts';

export interface PublishRequest {
  path: string;
  pageId?: string;
  title?: string;
  encoding?: string;
}

/** A page that is named without a title is appended to. Otherwise the file becomes a new page, or a database's row. */
export async function publish(
  notion: Notion,
  markdown: ParserThread,
  files: WorkspaceFiles,
  request: PublishRequest,
): Promise<Outcome> {
  const entry = await files.describe(request.path);
  if (entry.kind === 'absent') throw new BerthError('E_NOT_FOUND', `${entry.path} does not exist.`);
  if (entry.kind === 'folder')
    throw new BerthError('E_IS_DIRECTORY', `${entry.path} is a folder. Publish its files, or pack it as .zip.`);
  const target = await locateParent(notion, request.pageId, '"pageId"');
  const given = request.title?.trim() || undefined;
  const appends = request.pageId !== undefined && !given && target.object === 'page';
  const { dir, base, name, ext } = posix.parse(entry.path);

  if (!/^\.(md|markdown)$/i.test(ext)) {
    const blocks = [block('file')];
    const destination = { target, title: appends ? undefined : (given ?? base) };
    return write(notion, destination, { blocks, notes: [] }, [{ file: uploadableOf(files, entry), blocks }]);
  }

  const { title: declared, others, body } = splitFrontMatter(await files.readMarkdown(entry.path, request.encoding));
  const parsed = await markdown.parse(body, ' ');
  const [first] = parsed.blocks;
  if (!first && !declared && !others)
    throw new BerthError('E_INVALID_ARGUMENT', `${entry.path} is empty. Nothing was written.`);
  const heading = first?.type === 'heading_1' ? textOf(first.spans) : undefined;
  const title = appends ? undefined : (given ?? (declared || heading || name));
  if (title !== undefined && title === heading) parsed.blocks.shift();
  if (others) parsed.blocks.unshift(block('code', [{ text: others }], { language: 'yaml', line: 1 }));
  if (appends && declared && declared !== heading)
    parsed.blocks.unshift(block('heading_1', [{ text: declared }], { line: 1 }));
  return write(notion, { target, title }, parsed, await findReferences(parsed.blocks, { files, folder: dir }));
}
