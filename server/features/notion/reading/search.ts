import { isFullPageOrDataSource } from '@notionhq/client';
import type { Notion } from '../api/client.ts';
import { titleOf } from '../api/locate.ts';

const RESULTS = 25;
const LONGEST_TITLE = 500;

export interface Found {
  results: { title: string; pageId: string; type: 'page' | 'database'; url: string; lastEditedTime: string }[];
  truncated: boolean;
  cursor?: string;
}

export async function search(notion: Notion, query: string, cursor: string | undefined): Promise<Found> {
  const reply = await notion.search({ query: query.trim(), page_size: RESULTS, start_cursor: cursor || undefined });
  return {
    results: reply.results.filter(isFullPageOrDataSource).map((found) => ({
      title: titleOf(found).slice(0, LONGEST_TITLE),
      pageId: found.id,
      type: found.object === 'page' ? 'page' : 'database',
      url: found.url,
      lastEditedTime: found.last_edited_time,
    })),
    truncated: reply.has_more,
    cursor: reply.next_cursor ?? undefined,
  };
}
