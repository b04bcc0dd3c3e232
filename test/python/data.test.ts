import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { flatten } from '../notion/stand-in/blocks.ts';
import { outline, type Page } from '../notion/stand-in/content.ts';
import { useNotion } from '../notion/support.ts';
import { run, withPython as test } from './support.ts';

const { notion, berth, written } = useNotion();
const py = (code: string) => run(berth, code);
const bytesOf = (path: string) => readFileSync(join(berth.files, path));
const uploadsOn = (page: Page) =>
  flatten(page.children).flatMap(({ fields: { hosted } }) => (hosted ? [Buffer.concat(hosted.parts)] : []));
const PNG = Buffer.from('89504e47', 'hex');

test('a Notion database becomes a published report with a chart in three calls', async () => {
  const source = notion.addSource('Sales', { Name: 'title', Region: 'select', Amount: 'number' });
  for (const [Name, region, Amount] of [
    ['a', 'North', 10],
    ['b', 'South', 5],
    ['c', 'North', 2.5],
  ] as const)
    notion.addRow(source, { Name, Region: { name: region }, Amount });

  await berth.call('notion_export', { source: source.databaseId, path: 'sales.csv' });
  const result = await py(
    [
      'import pandas as pd',
      'totals = pd.read_csv("sales.csv").groupby("Region").Amount.sum()',
      'totals.plot.bar().figure.savefig("regions.png")',
      'open("report.md", "w").write(f"# Sales\\n\\nNorth sold {totals.North}.\\n\\n![By region](regions.png)")',
      'totals',
    ].join('\n'),
  );
  const page = await written('notion_publish', { path: 'report.md' });

  expect(result).toMatchObject({ files: ['regions.png'], value: expect.stringMatching(/North +12\.5\nSouth +5\.0/) });
  expect(result.images).toHaveLength(1);
  expect(outline(page.children)).toEqual(['paragraph: North sold 12.5.', 'image: By region']);
  expect(uploadsOn(page)).toEqual([bytesOf('regions.png')]);
}, 180_000);

test('a table is text with all its columns, also from a workbook', async () => {
  await py(
    'wide = pd.DataFrame({f"column_{n}": [n, "x" * 80] for n in range(25)})\nwide.to_excel("wide.xlsx", index=False)',
  );
  for (const code of ['pd.read_excel("wide.xlsx")', 'display(wide)', 'print(wide)']) {
    const { text, status } = await py(code);
    expect(status).toBe('ok');
    for (let column = 0; column < 25; column++) expect(text).toContain(`column_${column}`);
    expect(text).toContain('x'.repeat(80));
    expect(text).not.toMatch(/\.\.\.|<table/);
  }
});

test('a chart that is only drawn comes as an image, and as a file that notion_publish takes', async () => {
  berth.write({ 'figures/figure-1.png': 'mine' });
  const { files, images, text, output } = await py(
    '%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1, 3, 2]);',
  );
  expect([files, output, berth.read('figures/figure-1.png')]).toEqual([['figures/figure-2.png'], '', 'mine']);
  expect(text).toContain('figures/figure-2.png');
  expect(images.map(({ mimeType, data }) => [mimeType, Buffer.from(data, 'base64').subarray(0, 4)])).toEqual([
    ['image/png', PNG],
  ]);
  expect(uploadsOn(await written('notion_publish', { path: files[0] }))).toEqual([bytesOf(files[0]!)]);
  expect((await py('1')).files).toEqual([]);
});

test('each way of showing a chart gives it once', async () => {
  for (const code of [
    'import matplotlib\nmatplotlib.use("Agg")\nplt.plot([1])\nplt.show()\nplt.close()',
    'fig, ax = plt.subplots()\nax.plot([2])\nfig',
    'fig',
    'plt.plot([3])\nplt.savefig("own.svg")\nplt.show()',
    'plt.plot([4])\nplt.savefig("/tmp/outside.png")',
    'from PIL import Image\nImage.new("RGB", (8, 8))',
    'plt.plot([5])\n1 / 0',
  ]) {
    const { files, images, output } = await py(code);
    expect([files.length, images.length, output], code).toEqual([1, 1, '']);
  }
}, 120_000);

test('of many charts the first are shown and all are files; one that cannot be drawn is said', async () => {
  const { files, images, text } = await py(
    'for n in range(5):\n    plt.figure(figsize=(1, 1)); plt.plot([0, n], "o"); plt.show()',
  );
  expect([new Set(files.map((path) => bytesOf(path).toString('hex'))).size, images.length]).toEqual([5, 4]);
  expect(text).toContain('read_image shows the others');
  expect(await py('plt.title("$\\\\nonsense$");')).toMatchObject({
    files: [],
    output: expect.stringContaining('A chart could not be saved'),
  });
}, 120_000);
