import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { Notion } from '../api/client.ts';
import { type Located, locate, titleOf } from '../api/locate.ts';
import { block } from '../markdown/document.ts';
import type { Parsed } from '../markdown/parse.ts';
import type { ParserThread } from '../markdown/parser-thread.ts';
import { draftBlocks } from './drafts.ts';
import { PageWriter, type Written } from './page-writer.ts';
import { findReferences, type Reference } from './references.ts';
import { requireUploadable, upload } from './uploads.ts';

const LONGEST_TITLE = 2000;

export interface Outcome extends Written {
  filesUploaded: number;
  notes: string[];
}

/** With a title, a new page is made under `target`. Without one, `target` is appended to. */
export interface Destination {
  target: Located;
  title?: string;
}

/** The parent of a new page: `id`, or else the root page. `argument` names the tool argument for the error. */
export function locateParent(notion: Notion, id: string | undefined, argument: string): Promise<Located> {
  const { rootPageId, label } = notion.account;
  const parent = id ?? rootPageId;
  if (parent) return locate(notion, parent);
  throw new BerthError(
    'E_INVALID_ARGUMENT',
    `The Notion connection "${label}" has no root page, so ${argument} has to name the new page's parent. notion_search finds pages.`,
  );
}

/** In text that an agent types, as in a comment, the end of a line is a line break. `keyValues` come first, as plain text. */
export async function writeTyped(
  notion: Notion,
  markdown: ParserThread,
  destination: Destination,
  content: string,
  keyValues: Record<string, string | undefined> = {},
): Promise<Outcome> {
  const parsed = await markdown.parse(content, '\n');
  const lines = Object.entries(keyValues).flatMap(([label, text]) =>
    text ? [block('paragraph', [{ text: `${label}:`, bold: true }, { text: ` ${text}` }])] : [],
  );
  parsed.blocks.unshift(...lines);
  return write(notion, destination, parsed, await findReferences(parsed.blocks));
}

/** Uploads the files, then writes the page. All checks come before the page changes. */
export async function write(
  notion: Notion,
  { target, title }: Destination,
  { blocks, notes }: Parsed,
  references: Reference[],
): Promise<Outcome> {
  if (target.in_trash)
    throw new BerthError(
      'E_CONFLICT',
      `"${titleOf(target)}" is in Notion's trash. Restore it, or choose another page.`,
    );
  if (title === undefined && target.object !== 'page')
    throw new BerthError('E_INVALID_ARGUMENT', `"${titleOf(target)}" is a database. notion_create_page adds a row.`);
  if (title === undefined && blocks.length === 0)
    throw new BerthError('E_INVALID_ARGUMENT', 'There is nothing to append: the Markdown is empty.');
  if (title && title.length > LONGEST_TITLE)
    throw new BerthError('E_TOO_LARGE', `A title may have ${LONGEST_TITLE} characters. Give a shorter one.`);

  await requireUploadable(
    notion,
    references.map(({ file }) => file),
  );
  for (const { file, blocks: showing } of references) {
    const uploaded = await upload(notion, file, notes).catch((error) => {
      throw error instanceof BerthError ? new BerthError(error.code, `${error.message} No page was changed.`) : error;
    });
    for (const each of showing) each.upload = uploaded;
  }
  const writer = new PageWriter(notion, draftBlocks(blocks, notes));
  const written = await (title === undefined ? writer.append(target) : writer.create(target, title));
  return { ...written, filesUploaded: references.length, notes };
}
