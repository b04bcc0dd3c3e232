import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { Notion } from '../api/client.ts';
import { locate, titleOf } from '../api/locate.ts';
import { type Block, characterBoundary, lineOf, plainText, walk } from '../markdown/document.ts';
import { renderMarkdown } from '../markdown/render.ts';
import { readBlocks } from './blocks.ts';
import { readEnhancedMarkdown } from './enhanced-markdown.ts';
import { type Cell, propertiesOf } from './properties.ts';

/** The size limit of a result, shared among the forms in which it gives the page. */
const RESULT_CHARACTERS = 27_000;
const LONGEST_BLOCK_TEXT = 500;
const PROPERTY_CHARACTERS = 2000;

interface BlockSummary {
  id: string;
  type: string;
  depth: number;
  text: string;
}

export interface PageView {
  pageId: string;
  title: string;
  url: string;
  inTrash?: boolean;
  properties?: Record<string, Cell>;
  markdown: string;
  plainText: string;
  blocks?: BlockSummary[];
  truncated: boolean;
  nextOffset?: number;
}

export async function getPage(notion: Notion, id: string, withBlocks: boolean, offset: number): Promise<PageView> {
  const page = await locate(notion, id);
  if (page.object !== 'page')
    throw new BerthError('E_INVALID_ARGUMENT', `"${titleOf(page)}" is a database. notion_export writes it as CSV.`);
  const blocks = (!withBlocks && (await readViaMarkdown(notion, page.id))) || (await readBlocks(notion, page.id));
  const [markdown, text] = [renderMarkdown(blocks), plainText(blocks)];
  const end = offset + RESULT_CHARACTERS / (withBlocks ? 3 : 2);
  const part = (whole: string): string => whole.slice(characterBoundary(whole, offset), characterBoundary(whole, end));
  const listed = withBlocks ? summaries(blocks, offset, end) : undefined;
  const truncated = Math.max(markdown.length, text.length) > end || listed?.hasMore === true;
  return {
    pageId: page.id,
    title: titleOf(page),
    url: page.url,
    inTrash: page.in_trash || undefined,
    properties: offset === 0 ? shortened(await propertiesOf(notion, page)) : undefined,
    markdown: part(markdown),
    plainText: part(text),
    blocks: listed?.blocks,
    truncated,
    nextOffset: truncated ? end : undefined,
  };
}

/**
 * Reads a page in one request to the Markdown endpoint, where the blocks API needs one for each block with children.
 * The endpoint leaves some blocks out.
 */
async function readViaMarkdown(notion: Notion, pageId: string): Promise<Block[] | undefined> {
  const { markdown, truncated, unknown_block_ids } = await notion.pages.retrieveMarkdown({ page_id: pageId });
  return truncated || unknown_block_ids.length > 0 ? undefined : readEnhancedMarkdown(markdown);
}

/** Summarises the blocks that start between two positions in the JSON of the whole list. */
function summaries(blocks: Block[], from: number, to: number): { blocks: BlockSummary[]; hasMore: boolean } {
  const listed: BlockSummary[] = [];
  let position = 0;
  for (const [each, depth] of walk(blocks)) {
    if (!each.origin) continue;
    if (position >= to) return { blocks: listed, hasMore: true };
    const summary = { id: each.origin.id, type: each.origin.type, depth, text: cut(lineOf(each), LONGEST_BLOCK_TEXT) };
    if (position >= from) listed.push(summary);
    position += JSON.stringify(summary).length;
  }
  return { blocks: listed, hasMore: false };
}

function shortened(properties: Record<string, Cell>): Record<string, Cell> | undefined {
  const entries = Object.entries(properties);
  if (JSON.stringify(properties).length <= PROPERTY_CHARACTERS) return entries.length > 0 ? properties : undefined;
  const each = Math.max(100, Math.floor(PROPERTY_CHARACTERS / entries.length));
  const note = (cell: string): string => (cell.length > each ? `${cut(cell, each)} (notion_export has it all)` : cell);
  return Object.fromEntries(entries.map(([name, cell]) => [name, typeof cell === 'string' ? note(cell) : cell]));
}

function cut(text: string, longest: number): string {
  return text.length > longest ? `${text.slice(0, characterBoundary(text, longest))}…` : text;
}
