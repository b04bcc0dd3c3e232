import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { flatten, stored } from './stand-in/blocks.ts';
import { allText, outline, titleOf } from './stand-in/content.ts';
import { plain, text } from './stand-in/protocol.ts';
import { numbered, paragraph, useNotion } from './support.ts';

const { notion, berth, root, written } = useNotion();
const REPORT = readFileSync(new URL('report.md', import.meta.url), 'utf8');
const create = (content: string) => written('notion_create_page', { title: 'Test', content });
const read = async (pageId: string, more = {}) => (await berth.call('notion_get_page', { pageId, ...more })).data;

describe('writing', () => {
  test('Markdown becomes the matching blocks, under the root page', async () => {
    const page = await create(REPORT);
    expect([page.parentId, titleOf(page)]).toEqual([root.id, 'Test']);
    expect(outline(page.children)).toEqual([
      'heading_1: Quarterly report',
      'paragraph: Revenue is up, costs are down, and the old new_plan is at the wiki.',
      'heading_2: Café figures',
      'bulleted_list_item: North',
      '  bulleted_list_item: Oslo',
      '    bulleted_list_item: Centre',
      '      bulleted_list_item: Harbour',
      'bulleted_list_item: South',
      'numbered_list_item: Collect',
      'numbered_list_item: Compare',
      'to_do: Close the books',
      'to_do: Tell the board',
      'quote: Growth of r^2 is likely.',
      'table:',
      '  table_row: Region | Sales',
      '  table_row: North | $5',
      '  table_row: South | East | 12',
      'code: print("a | b")\n\ntotal = 1 * 2',
      'equation: E = mc^2',
      'divider:',
      'image: A chart',
    ]);
    expect(page.result.blocksWritten).toBe(21);
  });

  test('2,001 characters in a paragraph arrive whole, with an emoji across the cut', async () => {
    for (const content of ['x'.repeat(2001), `${'x'.repeat(1999)}😀y`])
      expect(outline((await create(content)).children)).toEqual([`paragraph: ${content}`]);
  });

  test('101 blocks arrive in order', async () => {
    const lines = numbered(101, (index) => `Line ${index}`);
    expect(outline((await create(lines.join('\n\n'))).children)).toEqual(lines.map((line) => `paragraph: ${line}`));
  });

  test('a list twelve deep, with an item after each level, arrives whole', async () => {
    const depths = [...Array(12).keys(), ...[...Array(12).keys()].reverse()];
    const page = await create(depths.map((depth, index) => `${'  '.repeat(depth)}- ${index}`).join('\n'));
    expect(outline(page.children)).toEqual(
      depths.map((depth, index) => `${'  '.repeat(depth)}bulleted_list_item: ${index}`),
    );
  });

  test('an unknown code language becomes the caption, and another name for a known one is understood', async () => {
    const { children } = await create('```zig\nconst a = 1;\n```\n```TS title="a"\nlet a\n```\n```\nplain\n```');
    expect(children.map(({ fields }) => [fields.language, plain(fields.caption), plain(fields.rich_text)])).toEqual([
      ['plain text', 'zig', 'const a = 1;'],
      ['typescript', '', 'let a'],
      ['plain text', '', 'plain'],
    ]);
  });

  test.each([
    ['a table of 250 rows', `| a |\n| - |\n${numbered(250, (n) => `| ${n} |`).join('\n')}`, 252],
    ['a table three lists deep', '- a\n  - b\n    - c\n\n      | x |\n      | - |\n      | y |', 6],
    ['an item with 150 children', `- top\n${numbered(150, (n) => `  - ${n}`).join('\n')}`, 151],
    ['1,260 blocks in 60 items', numbered(60, () => `- a\n${'  - b\n'.repeat(20)}`).join(''), 1260],
  ])('%s is split within the limits of a request', async (_name, content, blocks) => {
    expect(flatten((await create(content)).children)).toHaveLength(blocks);
    expect(notion.requests.filter(({ status }) => status !== 200)).toEqual([]);
  });

  test.each([
    ['900 KB in one paragraph', '語'.repeat(300_000), '語'.repeat(300_000)],
    ['300 styled runs in one item', `- ${'**a**,'.repeat(150)}`, 'a,'.repeat(150)],
    ['a code block of 250,000 characters', `\`\`\`\n${'y'.repeat(250_000)}\n\`\`\``, 'y'.repeat(250_000)],
    ['an equation of 1,001 characters', `$$${'x'.repeat(1001)}$$`, 'x'.repeat(1001)],
  ])('%s loses no text', async (_name, content, expected) => {
    expect(allText(await create(content))).toBe(expected);
  });

  test.each([
    ['From $5 to $10, or $5-$10 in $HOME/$USER', 'From $5 to $10, or $5-$10 in $HOME/$USER'],
    ['A List<String> and a <div>', 'A List<String> and a <div>'],
    ['[setup](docs/setup.md), [top](#top), [x](javascript:alert)', 'setup (docs/setup.md), top, x (javascript:alert)'],
    ['[^1]: Ibid.', '¹ Ibid.'],
    ['one\r\ntwo<br>three', 'one\ntwo\nthree'],
    ['![chart](chart.png)', '![chart](chart.png)'],
  ])('%j arrives as readable text', async (content, expected) => {
    const page = await create(content);
    expect(outline(page.children)).toEqual([`paragraph: ${expected}`]);
    expect(page.children[0]!.fields.rich_text.map(({ type, href }: any) => [type, href])).toEqual([['text', null]]);
  });

  test('what Notion cannot show as written is told', async () => {
    const { result } = await create('3. third\n\n| a |\n| - |\n| b | c |\n\n![chart](chart.png)');
    expect(result.notes).toEqual([
      expect.stringMatching(/^Line 1: .*from 1/),
      expect.stringMatching(/^Line 5: cells .* left out/),
      expect.stringMatching(/^Line 7: .*notion_publish/),
    ]);
  });

  test('appending keeps what was there', async () => {
    const page = notion.addPage('Log', [paragraph('old')]);
    await berth.call('notion_append_to_page', { pageId: page.id, content: 'new' });
    expect(outline(page.children)).toEqual(['paragraph: old', 'paragraph: new']);
  });

  test('a page made in a database is a row of it', async () => {
    const source = notion.addSource('Tasks', { Task: 'title' });
    await berth.call('notion_create_page', { title: 'Ship', content: 'Soon', parentPageId: source.databaseId });
    expect(source.rows.map(titleOf)).toEqual(['Ship']);
    expect((await berth.fail('notion_append_to_page', { pageId: source.id, content: 'x' })).message).toContain(
      'is a database',
    );
  });

  test.each([
    ['too long', 'x'.repeat(1_000_001), 'E_TOO_LARGE'],
    ['nested too deep', `ok\n\n${'> '.repeat(200)}x`, 'E_TOO_LARGE'],
    ['a table too wide', `ok\n\n${'|a'.repeat(101)}|\n${'|-'.repeat(101)}|`, 'E_TOO_LARGE'],
    [
      'a million empty cells',
      `${'|a'.repeat(99)}|\n${'|-'.repeat(99)}|\n${'a\n'.repeat(600)}\n`.repeat(20),
      'E_TOO_LARGE',
    ],
    ['one long address used 1,000 times', `[a]: ${'x'.repeat(100_000)}\n\n${'[a] '.repeat(1000)}`, 'E_TOO_LARGE'],
    ['empty', ' \n', 'E_INVALID_ARGUMENT'],
  ])('content that is %s is refused before anything is written', async (_name, content, code) => {
    expect((await berth.fail('notion_append_to_page', { pageId: root.id, content })).code).toBe(code);
    expect(notion.count(/^(PATCH|POST)/)).toBe(0);
  });
});

describe('reading', () => {
  test("what went in comes out, in one request to Notion's Markdown endpoint or block by block", async () => {
    const { id } = await create(REPORT);
    const page = await read(id);
    expect(page).toMatchObject({ pageId: id, title: 'Test', markdown: REPORT.trimEnd(), truncated: false });
    expect(page.plainText).toContain('Revenue is up, costs are down');
    expect([notion.count(/markdown$/), notion.count(/^GET.*children$/)]).toEqual([1, 0]);
    const withBlocks = await read(id, { include_blocks: true });
    expect([withBlocks.markdown, withBlocks.plainText]).toEqual([page.markdown, page.plainText]);
    expect(withBlocks.blocks[6]).toMatchObject({ type: 'bulleted_list_item', depth: 3, text: 'Harbour' });
  });

  test('blocks that the Markdown endpoint leaves out or tags are read too', async () => {
    const mention = { ...text('Plan')[0], type: 'mention', href: 'https://www.notion.so/plan' };
    const original = stored('synced_block', { synced_from: null }, [paragraph('Synced')]);
    notion.addPage('Original', [original]);
    const page = notion.addPage('Mixed', [
      stored('callout', { rich_text: text('Careful'), icon: { type: 'emoji', emoji: '💡' } }),
      stored('toggle', { rich_text: text('More') }, [paragraph('Hidden')]),
      stored('column_list', {}, [
        stored('column', {}, [paragraph('Left')]),
        stored('column', {}, [paragraph('Right')]),
      ]),
      stored('bookmark', { url: 'https://example.com/', caption: [] }),
      stored('paragraph', { rich_text: [mention] }),
      stored('synced_block', { synced_from: { block_id: original.id } }, [paragraph('Synced')]),
      stored('unsupported', { block_type: 'form' }),
    ]);
    expect((await read(page.id)).markdown.split('\n\n')).toEqual([
      '> 💡 Careful',
      '- More',
      '  Hidden',
      'Left',
      'Right',
      '<https://example.com/>',
      '[Plan](https://www.notion.so/plan)',
      'Synced',
      expect.stringContaining('does not show this form'),
    ]);
  });

  test.each(['__init__ and &amp;', '# not a heading', '- 2 * 3 <b> [x](y) $a$'])(
    'the text %j stays text',
    async (content) => {
      const { markdown, plainText } = await read(notion.addPage('Literal', [paragraph(content)]).id);
      expect(plainText).toBe(content);
      expect(outline((await create(markdown)).children)).toEqual([`paragraph: ${content}`]);
    },
  );

  test.each([false, true])('a long page is read to its end in bounded parts (blocks: %s)', async (include_blocks) => {
    const lines = numbered(330, (index) => `${index} ${'😀 word '.repeat(15)}end`);
    const { id } = notion.addPage('Long', lines.map(paragraph));
    const parts = [await read(id, { include_blocks })];
    while (parts.at(-1).truncated) parts.push(await read(id, { include_blocks, offset: parts.at(-1).nextOffset }));
    expect(Math.max(...parts.map((part) => JSON.stringify(part).length))).toBeLessThan(30_000);
    expect(parts.map((part) => part.markdown).join('')).toBe(lines.join('\n\n'));
    expect(parts.map((part) => part.plainText).join('')).toBe(lines.join('\n'));
    expect(parts.flatMap((part) => part.blocks ?? []).map((block) => block.text)).toEqual(include_blocks ? lines : []);
  });

  test('a page that the Markdown endpoint cuts short is read to its end', async () => {
    const { id } = notion.addPage('Huge', [...numbered(20_000, () => 'x'), 'last'].map(paragraph));
    expect((await read(id, { offset: 59_000 })).markdown).toMatch(/x\n\nlast$/);
  });

  test('a row comes with its properties, and a database points to the export', async () => {
    const source = notion.addSource('Stock', { Item: 'title', Count: 'number' });
    expect((await read(notion.addRow(source, { Item: 'Nails', Count: 7 }).id)).properties).toEqual({ Count: 7 });
    expect((await berth.fail('notion_get_page', { pageId: source.databaseId })).message).toContain('notion_export');
  });

  test('a page is found by its id with or without dashes, and by any of its links', async () => {
    const { id } = notion.addPage('Found');
    const [bare, other] = [id.replaceAll('-', ''), 'ab'.repeat(16)];
    for (const typed of [
      ` ${id.toUpperCase()}\n`,
      bare,
      `https://www.notion.so/acme/Cafe-decade-${bare}?pvs=4`,
      `https://www.notion.so/${bare}?v=${other}`,
      `https://www.notion.so/Page-${bare}#${other}`,
      `https://www.notion.so/acme/${other}?v=${other}&p=${bare}&pm=s`,
      `https://app.notion.com/p/${bare}/`,
      `acme.notion.site/%E8%AA%9E-${bare}`,
      `notion://www.notion.so/${bare}`,
      `[Found](https://www.notion.so/${bare})`,
    ])
      expect((await read(typed)).pageId, typed).toBe(id);
    for (const pageId of ['Found', bare.slice(1), `${bare}0`])
      expect((await berth.fail('notion_get_page', { pageId })).code).toBe('E_INVALID_ARGUMENT');
  });

  test('a page that is not shared says how to share it', async () => {
    const { code, message } = await berth.fail('notion_get_page', { pageId: notion.addPage('Private', [], []).id });
    expect(code).toBe('E_NOT_FOUND');
    expect(message).toMatch(/not shared.*Connections/);
  });

  test('search pages through pages and databases, and explains an empty result', async () => {
    const source = notion.addSource('Needle list', { Name: 'title' });
    for (const title of numbered(30, (index) => `Needle ${index}`)) notion.addPage(title);
    const first = (await berth.call('notion_search', { query: 'needle' })).data;
    const second = (await berth.call('notion_search', { query: 'needle', cursor: first.cursor })).data;
    expect(first.results[0]).toEqual({
      title: 'Needle list',
      pageId: source.id,
      type: 'database',
      url: expect.stringContaining('notion.so'),
      lastEditedTime: '2026-01-01T00:00:00.000Z',
    });
    expect([first.truncated, second.truncated, first.results.length + second.results.length]).toEqual([
      true,
      false,
      31,
    ]);
    expect((await berth.call('notion_search', { query: 'haystack' })).text).toContain('titles only');
  });
});
