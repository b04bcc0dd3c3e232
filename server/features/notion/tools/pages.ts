import { z } from 'zod';
import { ADDS, defineTools, READS, serverTool } from '../../../kernel/tools/tool.ts';
import { notionId } from '../ids.ts';
import type { PageView } from '../reading/get-page.ts';
import type { Found } from '../reading/search.ts';
import { connection, describeWrite, type NotionAccess, optionalId, withFewNotes } from './access.ts';

export const pageTools = defineTools(({ isConnected, markdown, open }: NotionAccess) => {
  const shared = { group: 'notion', availableTo: isConnected } as const;
  const reads = { ...shared, annotations: { ...READS, openWorldHint: true } };
  const adds = { ...shared, annotations: { ...ADDS, openWorldHint: true } };
  return [
    serverTool({
      name: 'notion_search',
      title: 'Search Notion',
      description: 'Finds Notion pages and databases by title. An empty query lists all.',
      ...reads,
      input: { query: z.string().max(2000), cursor: z.string().max(2000).optional(), connection },
      async run({ query, cursor, connection }, context) {
        const { search } = await import('../reading/search.ts');
        return search(await open(context, connection), query, cursor);
      },
      render: (found, { query }) => renderFound(found, query),
    }),
    serverTool({
      name: 'notion_get_page',
      title: 'Read Notion page',
      description: 'Reads a Notion page as Markdown. Any page id may be a Notion link.',
      ...reads,
      input: {
        pageId: notionId,
        include_blocks: z.boolean().optional(),
        offset: z.int().min(0).optional(),
        connection,
      },
      async run({ pageId, include_blocks = false, offset = 0, connection }, context) {
        const { getPage } = await import('../reading/get-page.ts');
        return getPage(await open(context, connection), pageId, include_blocks, offset);
      },
      render: renderPage,
    }),
    serverTool({
      name: 'notion_create_page',
      title: 'Create Notion page',
      description: 'Makes a Notion page from Markdown, under a page or in a database (default: the root page).',
      ...adds,
      input: { title: z.string().trim().min(1), content: z.string(), parentPageId: optionalId, connection },
      async run({ title, content, parentPageId, connection }, context) {
        const { locateParent, writeTyped } = await import('../writing/write.ts');
        const notion = await open(context, connection);
        const target = await locateParent(notion, parentPageId, '"parentPageId"');
        return withFewNotes(await writeTyped(notion, markdown, { target, title }, content));
      },
      render: describeWrite,
    }),
    serverTool({
      name: 'notion_append_to_page',
      title: 'Add to Notion page',
      description: 'Adds Markdown to the end of a Notion page.',
      ...adds,
      input: { pageId: notionId, content: z.string(), connection },
      async run({ pageId, content, connection }, context) {
        const { locateParent, writeTyped } = await import('../writing/write.ts');
        const notion = await open(context, connection);
        const target = await locateParent(notion, pageId, '"pageId"');
        return withFewNotes(await writeTyped(notion, markdown, { target }, content));
      },
      render: describeWrite,
    }),
  ];
});

function renderFound({ results, cursor }: Found, query: string): string {
  const lines = results.map(
    ({ title, type, pageId, url, lastEditedTime }) => `${title} (${type} ${pageId}, edited ${lastEditedTime}) ${url}`,
  );
  if (cursor) return [...lines, `[Truncated: cursor: "${cursor}" gives more.]`].join('\n');
  return (
    lines.join('\n') ||
    `No title matches "${query}". Notion searches titles only, among the pages shared with the integration, and finds new ones after a delay.`
  );
}

function renderPage({ title, pageId, url, inTrash, properties = {}, markdown, blocks, nextOffset }: PageView): string {
  return [
    `[${title}: ${url}, pageId ${pageId}${inTrash ? ', in the trash' : ''}]`,
    ...Object.entries(properties).map(([name, value]) => `[${name}: ${value}]`),
    markdown || '[No text here.]',
    ...(blocks ? ['[Blocks]'] : []),
    ...(blocks ?? []).map(({ id, type, depth, text }) => `${'  '.repeat(depth)}${id} ${type} ${text}`),
    ...(nextOffset ? [`[Truncated: offset: ${nextOffset} reads on; notion_export writes it all to a file.]`] : []),
  ].join('\n');
}
