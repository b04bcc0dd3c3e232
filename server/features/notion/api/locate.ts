import {
  type DataSourceObjectResponse,
  isFullDatabase,
  isFullDataSource,
  isFullPage,
  type PageObjectResponse,
} from '@notionhq/client';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { Notion } from './client.ts';
import { HOW_TO_SHARE, unlessHidden } from './failures.ts';

export type Located = PageObjectResponse | DataSourceObjectResponse;

/** An id does not tell what it names, so each kind is tried. A database stands for its one data source. */
export async function locate(notion: Notion, id: string): Promise<Located> {
  const { label } = notion.account;
  const found =
    (await notion.pages.retrieve({ page_id: id }).catch(unlessHidden)) ??
    (await notion.dataSources.retrieve({ data_source_id: await sourceOf(notion, id) }).catch(unlessHidden));
  if (!found) {
    throw new BerthError(
      'E_NOT_FOUND',
      `Notion has no page or database ${id}, or it is not shared with the connection "${label}". ${HOW_TO_SHARE}`,
    );
  }
  if (isFullPage(found) || isFullDataSource(found)) return found;
  throw new BerthError(
    'E_PERMISSION',
    `The connection "${label}" may not read content. That capability is in the integration's settings in Notion.`,
  );
}

async function sourceOf(notion: Notion, id: string): Promise<string> {
  const database = await notion.databases.retrieve({ database_id: id }).catch(unlessHidden);
  const sources = database && isFullDatabase(database) ? database.data_sources : [];
  if (sources.length <= 1) return sources[0]?.id ?? id;
  const choices = sources.map((source) => `${source.id} ("${source.name}")`).join(', ');
  throw new BerthError('E_INVALID_ARGUMENT', `That database has several data sources. Give one of: ${choices}.`);
}

export function plainTextOf(items: { plain_text: string }[]): string {
  return items.map((item) => item.plain_text).join('');
}

export function titleOf(found: Located): string {
  const items =
    found.object === 'page'
      ? Object.values(found.properties).find((each) => each.type === 'title')?.title
      : found.title;
  return plainTextOf(items ?? []) || 'Untitled';
}
