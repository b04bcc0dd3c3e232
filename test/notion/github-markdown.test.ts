import { expect, test } from 'vitest';
import { outline } from './stand-in/content.ts';
import { useNotion } from './support.ts';

const { written } = useNotion();
const create = (content: string) => written('notion_create_page', { title: 'Test', content });
const items = async (content: string) => (await create(content)).children[0]!.fields.rich_text;
const variable = (name: string) => `$\{${name}}`;

test.each([
  `${variable('A')}-${variable('B')}`,
  `$${variable('A')}-$${variable('B')}`,
  `$A-${variable('B')}`,
  `${variable('NAME')}=5$`,
  '$(pwd)/$(date)',
  '"$@" or "$?"',
])('%s is text, not an equation', async (text) => {
  expect(await items(`Use ${text} here`)).toMatchObject([{ type: 'text', plain_text: `Use ${text} here` }]);
});

test.each(['x', '(a+b)^2', '{}^{14}C', "f'"])('the equation %s is still one', async (text) => {
  expect((await items(`Is $${text}$?`))[1]).toMatchObject({ type: 'equation', plain_text: text });
});

test('footnotes become raised numbers, and no note is lost', async () => {
  const notes = '[^Why]: Because\nof tax.\n\n    More.\n[^b]: Ibid.\n[^unused]: Spare.';
  expect(outline((await create(`Up[^why][^b] by 10[^b], \`[^b]\` [^none]\n\n${notes}\n\nAfter`)).children)).toEqual([
    'paragraph: Up¹⁽²⁾ by 10⁽²⁾, [^b] [^none]',
    'paragraph: ¹ Because\nof tax.',
    'paragraph: More.',
    'paragraph: ² Ibid.',
    'paragraph: ³ Spare.',
    'paragraph: After',
  ]);
});

test('an alert becomes a callout, with all that is in it', async () => {
  const { children } = await create('> [!WARNING]\r\n> Back up.\r\n> - first\n\n> [!tip]\n>\n> Rest.\n\n> [!OTHER] x');
  expect(outline(children)).toEqual([
    'callout: Back up.',
    '  bulleted_list_item: first',
    'callout: Rest.',
    'quote: [!OTHER] x',
  ]);
  expect(children[0]!.fields).toMatchObject({ icon: { emoji: '⚠️' }, color: 'yellow_background' });
});

test('a badge with no extension becomes a link in its line, and the page is written', async () => {
  const badges = '[![CI](https://example.com/ci?a.svg)](https://example.com/runs) ![npm](https://example.com/v/1.2)';
  const { children, result } = await create(`${badges}\n\n![Map](https://example.com/map.PNG?size=2)`);
  expect(outline(children)).toEqual(['paragraph: CI npm', 'image: Map']);
  expect(children[0]!.fields.rich_text.map(({ href }: any) => href)).toEqual([
    'https://example.com/runs',
    null,
    'https://example.com/v/1.2',
  ]);
  expect(result.notes[0]).toMatch(/^Line 1: .* is a link/);
});
