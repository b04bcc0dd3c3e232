import { readFileSync } from 'node:fs';
import { expect, type TestContext, test } from 'vitest';
import { type Berth, ownBerth } from '../support/berth.ts';
import { numbered } from './support.ts';

// Names of their own, so that a NOTION_TOKEN in the shell never makes a test write to someone's real pages.
const { NOTION_TEST_TOKEN, NOTION_TEST_PAGE, NOTION_TEST_DATABASE, NOTION_BASE_URL, HTTPS_PROXY } = process.env;
const REPORT = readFileSync(new URL('report.md', import.meta.url), 'utf8').replace(/\n!\[.*\n/, '');
const PIXEL = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);

function connect({ skip }: TestContext) {
  skip(!NOTION_TEST_TOKEN || !NOTION_TEST_PAGE, 'needs NOTION_TEST_TOKEN and NOTION_TEST_PAGE');
  const env = { NOTION_TOKEN: NOTION_TEST_TOKEN, NOTION_ROOT_PAGE_ID: NOTION_TEST_PAGE, NOTION_BASE_URL, HTTPS_PROXY };
  return ownBerth({ env }).open();
}

async function run(berth: Berth, tool: string, args: Record<string, unknown>) {
  let { data } = await berth.call(tool, args);
  while (data.status === 'running') ({ data } = await berth.call('task_result', { id: data.id }));
  expect(data.status ?? 'done', JSON.stringify(data)).toBe('done');
  return data.result ?? data;
}

test('in the real Notion, the connection is sound and finds pages', async (context) => {
  const berth = await connect(context);
  expect(await berth.api('POST', '/api/notion/connections/:name/check', { name: 'default' })).toMatchObject({
    status: 'ok',
  });
  expect((await run(berth, 'notion_search', { query: '' })).results).not.toEqual([]);
});

test('in the real Notion, Markdown comes out as it went in, by either way of reading', async (context) => {
  const berth = await connect(context);
  const { pageId } = await run(berth, 'notion_create_page', { title: 'Berth test: Markdown', content: REPORT });
  for (const include_blocks of [false, true])
    expect((await run(berth, 'notion_get_page', { pageId, include_blocks })).markdown).toBe(REPORT.trimEnd());
});

test('in the real Notion, content past the limits of a request arrives whole', async (context) => {
  const berth = await connect(context);
  const table = `| a |\n| --- |\n${numbered(120, (row) => `| ${row} |`).join('\n')}`;
  const content = ['x'.repeat(2001), ...numbered(101, String), '```zig\nconst a = 1;\n```', table].join('\n\n');
  const { pageId } = await run(berth, 'notion_create_page', { title: 'Berth test: limits', content: '' });
  await run(berth, 'notion_append_to_page', { pageId, content });
  await run(berth, 'notion_export', { source: pageId, path: 'limits.md' });
  expect(berth.read('limits.md')).toBe(`# Berth test: limits\n\n${content}\n`);
});

test('in the real Notion, a published image and attachment are exported byte for byte', async (context) => {
  const berth = await connect(context);
  berth.write({
    'in.md': '# Berth test: files\n\n![A dot](dot.png)\n\n[Rows](rows.csv)',
    'dot.png': PIXEL,
    'rows.csv': 'a,b\n',
  });
  const { url } = await run(berth, 'notion_publish', { path: 'in.md' });
  expect(await run(berth, 'notion_export', { source: url, path: 'out.md' })).toMatchObject({ attachments: 2 });
  await berth.sh('cmp dot.png out.files/dot.png && cmp rows.csv out.files/rows.csv*');
});

test('in the real Notion, a new row is in the export of its database', async (context) => {
  context.skip(!NOTION_TEST_DATABASE, 'needs NOTION_TEST_DATABASE');
  const berth = await connect(context);
  const title = `=Berth test ${Date.now()}`;
  await run(berth, 'notion_create_page', { title, content: 'A row', parentPageId: NOTION_TEST_DATABASE });
  const csv = () =>
    run(berth, 'notion_export', { source: NOTION_TEST_DATABASE, path: 'rows.csv' }).then(() => berth.read('rows.csv'));
  await expect.poll(csv, { interval: 3000 }).toContain(`\n'${title},`);
});
