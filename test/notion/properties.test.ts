import fc from 'fast-check';
import { expect, test } from 'vitest';
import { safeName } from '../../server/features/notion/file-names.ts';
import { type Block, block, MARKS, type Span } from '../../server/features/notion/markdown/document.ts';
import { parseMarkdown } from '../../server/features/notion/markdown/parse.ts';
import { renderMarkdown } from '../../server/features/notion/markdown/render.ts';
import { nextBatch } from '../../server/features/notion/writing/batches.ts';
import { type Draft, draftBlocks } from '../../server/features/notion/writing/drafts.ts';
import { acceptBlocks, type StoredBlock } from './stand-in/blocks.ts';
import { Uploads } from './stand-in/uploads.ts';

const RUNS = { seed: 8, numRuns: 500 };
const PIECES = [
  ...'ab1 é語*_~`$[]()<>#-+.!|\\&;:=',
  '\n',
  '**',
  '1. ',
  '---',
  '&amp;',
  '<b>',
  '- ',
  '[x] ',
  '$$',
  '😀',
];
const noise = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 6 }).map((pieces) => pieces.join(''));
const rarely = <Value>(value: Value) => fc.constantFrom(undefined, undefined, value);
const span = fc.record({
  text: noise,
  bold: rarely(true),
  italic: rarely(true),
  strikethrough: rarely(true),
  underline: rarely(true),
  kind: rarely('code' as const),
  link: rarely('https://example.com/a'),
});
const spans = fc.array(span, { minLength: 1, maxLength: 4 }).filter((all) => all.some(({ text }) => text.trim()));
const { tree } = fc.letrec<{ tree: Block }>((tie) => ({
  tree: fc.oneof(
    { maxDepth: 5 },
    fc.tuple(fc.constantFrom('paragraph', 'heading_2'), spans).map(([type, text]) => block(type, text)),
    noise.map((text) => block('code', [{ text }])),
    fc
      .array(fc.tuple(spans, spans), { minLength: 1, maxLength: 2 })
      .map((rows) => block('table', [], { children: rows.map((cells) => block('table_row', [], { cells })) })),
    fc
      .tuple(
        fc.constantFrom('bulleted_list_item', 'numbered_list_item', 'to_do', 'quote'),
        spans,
        fc.array(tie('tree'), { maxLength: 3 }),
      )
      .map(([type, text, children]) => block(type, text, { children })),
  ),
}));

const look = (all: Span[]) =>
  all.flatMap((each) =>
    [...each.text.replace(/\s/g, '')].map((letter) =>
      [letter, each.kind, each.link, ...MARKS.filter((mark) => each[mark])].join(),
    ),
  );
const shape = ({ type, spans, cells, children }: Block): unknown => [
  type,
  look(spans),
  cells?.map(look),
  children.map(shape),
];

test('any blocks, written as Markdown, read back as the same blocks with the same styles', () => {
  fc.assert(
    fc.property(fc.array(tree, { maxLength: 3 }), (blocks) => {
      const markdown = renderMarkdown(blocks);
      expect(parseMarkdown(markdown, ' ').blocks.map(shape), markdown).toEqual(blocks.map(shape));
    }),
    RUNS,
  );
});

test('any Markdown becomes requests that the stand-in accepts, and that hold every block in its place', () => {
  const line = fc.tuple(
    fc.nat(5),
    fc.constantFrom(
      '- ',
      '- ',
      '> ',
      '1. ',
      '',
      '# ',
      '| a |\n| - |\n',
      '```\n',
      '$$ ',
      '![a](b) ',
      '[a](b) ',
      '[^a]: ',
      '> [!TIP]\n> ',
      '![a](https://example.com/b) ',
    ),
    noise,
    fc.constantFrom(1, 1, 1, 700),
    fc.constantFrom(1, 1, 1, 120),
  );
  const uploads = new Uploads(() => '');
  const types = ({ type, children }: Draft | StoredBlock): unknown => [type, children.map(types)];
  function send(drafts: Draft[], parent?: StoredBlock) {
    const arrived: StoredBlock[] = [];
    while (arrived.length < drafts.length) {
      const { children, rest } = nextBatch(drafts, arrived.length, true);
      const body = JSON.stringify({ children });
      expect([children.length > 0, Buffer.byteLength(body) <= 500_000]).toEqual([true, true]);
      arrived.push(...acceptBlocks(JSON.parse(body).children, uploads, parent));
      arrived.at(-1)!.children.push(...send(rest, arrived.at(-1)));
    }
    return arrived;
  }
  fc.assert(
    fc.property(fc.array(line, { maxLength: 12 }), (lines) => {
      const text = lines.map(([depth, start, text, long, many]) =>
        `${'  '.repeat(depth)}${start}${text.repeat(many > 1 ? 1 : long)}\n`.repeat(many),
      );
      let drafts: Draft[];
      try {
        drafts = draftBlocks(parseMarkdown(text.join(''), ' ').blocks, []);
      } catch (error) {
        return void expect(error).toMatchObject({ code: 'E_TOO_LARGE' });
      }
      expect(send(drafts).map(types)).toEqual(drafts.map(types));
    }),
    { ...RUNS, numRuns: 100 },
  );
});

test('any title gives one short, visible file name', () => {
  fc.assert(
    fc.property(
      fc.oneof(
        fc.string({ unit: 'binary', maxLength: 300, size: 'max' }),
        fc.string({ unit: fc.constantFrom(...'./\\-a\0') }),
      ),
      (title) => {
        const name = safeName(title, 'Untitled');
        expect(name).toMatch(/^[^-./\\\p{C}\s][^/\\\p{C}\s]*$/u);
        expect(Buffer.byteLength(name)).toBeLessThan(200);
      },
    ),
    RUNS,
  );
});
