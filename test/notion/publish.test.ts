import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { flatten } from './stand-in/blocks.ts';
import { allText, outline, type Page, titleOf } from './stand-in/content.ts';
import { numbered, paragraph, useNotion } from './support.ts';

const { notion, berth, root, written } = useNotion(() => ({
  config: { policy: { rules: [{ tier: 'deny', path: 'private/**' }] } },
}));
const REPORT = readFileSync(new URL('report.md', import.meta.url), 'utf8');

function publish(path: string, content: string | Buffer, more = {}) {
  berth.write({ [path]: content });
  return written('notion_publish', { path, ...more });
}

const filesOn = (page: Page) =>
  flatten(page.children).flatMap(({ type, fields: { hosted } }) =>
    hosted ? [[type, hosted.filename, hosted.contentType, Buffer.concat(hosted.parts).toString()]] : [],
  );

test('a report is published with the images that it refers to, each uploaded once', async () => {
  berth.write({ 'docs/charts/by region.png': 'region', 'logo.svg': '<svg/>', 'docs/data.csv': 'a,b' });
  const page = await publish(
    'docs/report.md',
    [
      '# Sales',
      'Before ![Regions](charts/by%20region.png) and\nafter, from [the data](data.csv).',
      '- <img src="../logo.svg" alt="Logo" width=40>',
      '![Again](charts/by%20region.png)',
      `![Inline](data:image/jpeg;base64,${Buffer.from('jpeg').toString('base64')})`,
      '[All rows](data.csv)',
    ].join('\n\n'),
  );
  expect([titleOf(page), page.parentId, page.result.filesUploaded]).toEqual(['Sales', root.id, 4]);
  expect(outline(page.children)).toEqual([
    'paragraph: Before',
    'image: Regions',
    'paragraph: and after, from the data (data.csv).',
    'bulleted_list_item:',
    '  image: Logo',
    'image: Again',
    'image: Inline',
    'file: All rows',
  ]);
  expect(filesOn(page)).toEqual([
    ['image', 'by region.png', 'image/png', 'region'],
    ['image', 'logo.svg', 'image/svg+xml', '<svg/>'],
    ['image', 'by region.png', 'image/png', 'region'],
    ['image', 'image.jpg', 'image/jpeg', 'jpeg'],
    ['file', 'data.csv', 'text/csv', 'a,b'],
  ]);
});

test.each([
  ['Photo.JPG', 'image', 'Photo.JPG', 'image/jpeg'],
  ['paper.pdf', 'pdf', 'paper.pdf', 'application/pdf'],
  ['talk.mp3', 'audio', 'talk.mp3', 'audio/mpeg'],
  ['sums.xlsx', 'file', 'sums.xlsx', 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet'],
  ['main.ts', 'file', 'main.ts.txt', 'text/plain'],
  ['style.css', 'file', 'style.css.txt', 'text/plain'],
  ['Makefile', 'file', 'Makefile.txt', 'text/plain'],
])('%s is attached with the right media type', async (name, ...expected) => {
  const page = await publish(name, 'content');
  expect([titleOf(page), filesOn(page)]).toEqual([name, [[...expected, 'content']]]);
});

test('a large file goes in parts, and a part that fails is sent again', async () => {
  const bytes = randomBytes(21 * 2 ** 20);
  notion.faults = [{ on: /send$/, skip: 1, status: 503 }];
  const { parts } = (await publish('film.mp4', bytes)).children[0]!.fields.hosted;
  expect(parts).toHaveLength(3);
  expect(Buffer.concat(parts).equals(bytes)).toBe(true);
});

test('pageId alone appends, and with a title it is the parent', async () => {
  const page = notion.addPage('Notes', [paragraph('old')]);
  await publish('note.md', '# Heading\ntext', { pageId: page.id });
  expect(outline(page.children)).toEqual(['paragraph: old', 'heading_1: Heading', 'paragraph: text']);
  const child = await publish('note.md', '# Heading\ntext', { pageId: page.id, title: 'Child' });
  expect([child.parentId, titleOf(child), child.children.length]).toEqual([page.id, 'Child', 2]);
});

test('front matter gives the title and keeps its other fields; else the file name is the title', async () => {
  const page = await publish('post.md', '---\r\ntitle: 2026\r\nauthor: Ada\r\n---\r\ntext');
  expect([titleOf(page), outline(page.children)]).toEqual(['2026', ['code: author: Ada', 'paragraph: text']]);
  const ruled = await publish('ruled.md', '---\nJust text\n\n---\nmore');
  expect([titleOf(ruled), allText(ruled)]).toEqual(['ruled', 'Just textmore']);
});

test.each([
  ['CRLF and a BOM', 'a.md', Buffer.from(`\uFEFF${REPORT.replaceAll('\n', '\r\n')}`)],
  ['CR', 'b.md', Buffer.from(REPORT.replaceAll('\n', '\r'))],
  ['UTF-16', 'c.MD', Buffer.from(`\uFEFF${REPORT}`, 'utf16le')],
  ['empty lines around it', 'd.markdown', Buffer.from(`\n\n${REPORT}\n \n`)],
])('a file saved with %s gives the same page', async (_name, path, bytes) => {
  const [clean, saved] = [await publish('clean.md', REPORT), await publish(path, bytes)];
  expect([titleOf(saved), outline(saved.children)]).toEqual(['Quarterly report', outline(clean.children)]);
});

test('a Latin-1 file is refused until its encoding is named', async () => {
  berth.write({ 'old.md': Buffer.from('café', 'latin1') });
  expect((await berth.fail('notion_publish', { path: 'old.md' })).code).toBe('E_ENCODING');
  expect(allText(await written('notion_publish', { path: 'old.md', encoding: 'latin1' }))).toBe('café');
});

test('a long file with a long line arrives whole', async () => {
  const paragraphs = [...numbered(2000, (index) => `Paragraph ${index} of many`), 'é😀'.repeat(40_000), 'end'];
  expect(allText(await publish('long.md', paragraphs.join('\r\n\r\n')))).toBe(paragraphs.join(''));
});

test("a workspace's secret in the text is masked", async () => {
  await berth.api('PUT', '/api/secrets/:name', {
    name: 'API_KEY',
    value: 'hunter2-hunter2-hunter2',
    workspaces: ['default'],
  });
  expect(allText(await publish('leak.md', 'The key is hunter2-hunter2-hunter2'))).toMatch(
    /^The key is (?!hunter).*API_KEY/,
  );
});

test.each([
  ['missing.png', 'E_NOT_FOUND'],
  ['private/scan.png', 'E_DENIED'],
  ['../outside.png', 'E_OUTSIDE_WORKSPACE'],
])('the image %s stops the call before anything is sent', async (image, code) => {
  berth.write({ 'private/scan.png': 'x', 'fine.png': 'x', 'bad.md': `![](fine.png)\n\n![](${image})` });
  expect(await berth.fail('notion_publish', { path: 'bad.md' })).toMatchObject({
    code,
    message: expect.stringContaining('line 3'),
  });
  expect(notion.count(/^(POST|PATCH)/)).toBe(0);
});

test('a link to a file that policy guards is not followed', async () => {
  berth.write({ 'private/pay.csv': 'x' });
  expect(outline((await publish('links.md', '[Pay](private/pay.csv)')).children)).toEqual([
    'paragraph: Pay (private/pay.csv)',
  ]);
});

test('what Notion cannot take is refused with a way out, and makes no page', async () => {
  notion.uploads.largestBytes = 2 ** 20;
  onTestFinished(() => void Object.assign(notion.uploads, { largestBytes: 2 ** 30 }));
  berth.write({
    'big.pdf': Buffer.alloc(2 ** 21),
    'model.weights': Buffer.from([0, 1]),
    'empty.txt': '',
    'blank.md': '\r\n',
    'nul.md': 'a\0b',
    'private/a.md': 'x',
  });
  const refusal = async (path: string) => (await berth.fail('notion_publish', { path })).text;
  expect(await refusal('big.pdf')).toMatch(/^E_TOO_LARGE.*takes 1 MB.*share_file/);
  expect(await refusal('model.weights')).toMatch(/^E_UNSUPPORTED.*share_file/);
  expect(await refusal('empty.txt')).toContain('is empty');
  expect(await refusal('blank.md')).toContain('is empty');
  expect(await refusal('nul.md')).toMatch(/^E_BINARY/);
  expect(await refusal('nothing.md')).toMatch(/^E_NOT_FOUND/);
  expect(await refusal('private/a.md')).toMatch(/^E_DENIED/);
  expect(notion.count(/^POST \/v1\/pages/)).toBe(0);
});

test('a page with over 500 files is refused before any is sent', async () => {
  const names = Array.from({ length: 501 }, (_, index) => `many/${index}.png`);
  berth.write(Object.fromEntries(names.map((name) => [name, 'x'])));
  berth.write({ 'many.md': names.map((name) => `![](${name})`).join('\n\n') });
  expect((await berth.fail('notion_publish', { path: 'many.md' })).text).toMatch(/^E_TOO_LARGE.*500 files/);
  expect(notion.count(/^POST /)).toBe(0);
});
