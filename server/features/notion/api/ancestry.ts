import type { Notion } from './client.ts';
import { unlessHidden } from './failures.ts';

const MOST_LEVELS = 30;

/** A parent as Notion gives it, such as `{ type: 'page_id', page_id: '…' }`. */
type Reference = { type: string } & Record<string, unknown>;

/** Goes up through pages, blocks and databases. Whatever the connection cannot see ends the way. */
export async function liesUnder(notion: Notion, pageId: string, ancestorId: string): Promise<boolean> {
  let reference: Reference | undefined = { type: 'page_id', page_id: pageId };
  for (let level = 0; reference && level < MOST_LEVELS; level++) {
    const id: unknown = reference[reference.type];
    if (typeof id !== 'string') return false;
    if (id === ancestorId) return level > 0 || isPage(notion, id);
    const found: object | undefined = await retrieve(notion, reference.type, id)?.catch(unlessHidden);
    reference = found && 'parent' in found ? (found.parent as Reference) : undefined;
  }
  return false;
}

async function isPage(notion: Notion, id: string): Promise<boolean> {
  return (await notion.pages.retrieve({ page_id: id }).catch(unlessHidden)) !== undefined;
}

function retrieve(notion: Notion, type: string, id: string): Promise<object> | undefined {
  if (type === 'page_id') return notion.pages.retrieve({ page_id: id });
  if (type === 'block_id') return notion.blocks.retrieve({ block_id: id });
  if (type === 'data_source_id') return notion.dataSources.retrieve({ data_source_id: id });
  return type === 'database_id' ? notion.databases.retrieve({ database_id: id }) : undefined;
}
