import CFB from 'cfb';
import ExcelJS from 'exceljs';
import fc from 'fast-check';
import { PDFDocument, PDFHexString } from 'pdf-lib';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { describePages, paginate, parsePages } from '../../sandbox-image/daemon/documents/pages.ts';
import { useBerth } from '../support/berth.ts';
import { useChromium } from '../support/chromium.ts';
import { needs } from '../support/programs.ts';
import { docxOf } from './packages.ts';

const berth = useBerth();
const browser = useChromium();

function read(path, content, more = {}) {
  berth.write({ [path]: typeof content === 'string' ? content : Buffer.from(content) });
  return berth.attempt('read_document', { path, ...more });
}

async function workbookOf(fill) {
  const workbook = new ExcelJS.Workbook();
  fill(workbook);
  return workbook.xlsx.writeBuffer();
}

const paragraph = (text) => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`;
const cell = (text, properties = '') => `<w:tc><w:tcPr>${properties}</w:tcPr>${paragraph(text)}</w:tc>`;

needs('chromium')('a PDF that a browser printed is read by page, and to its end', async () => {
  const page = await browser.visitor();
  const filler = '<p>Größe naïve — a line of filler that takes up room on the page.</p>'.repeat(20);
  await page.setContent(
    Array.from({ length: 40 }, (_, index) => `<h1 style="break-before:page">Chapter ${index + 1}</h1>${filler}`).join(
      '',
    ),
  );
  const pdf = await page.pdf();
  const { data } = await read('Book.PDF', pdf, { pages: 2 });
  expect(data.text).toMatch(/^--- page 2 of 40 ---\nChapter 2\nGröße naïve — a line/);
  const first = await read('Book.PDF', pdf);
  expect(first.text.length).toBeLessThan(30_000);
  expect(first.text).toContain(`pages: "${first.data.nextPages}"`);
  const rest = await read('Book.PDF', pdf, { pages: first.data.nextPages });
  expect((first.text + rest.text).match(/Chapter \d+/g)).toHaveLength(40);
  expect(rest.data.truncated).toBe(false);
  expect((await read('Book.PDF', pdf, { pages: '41' })).text).toContain('has pages 1 to 40');
  expect((await berth.fail('read_text_file', { path: 'Book.PDF' })).message).toContain('read_document');
});

test('a scanned, encrypted or broken PDF says so', async () => {
  const pdf = await PDFDocument.create();
  const scan = await sharp({ create: { width: 8, height: 8, channels: 3, background: 'grey' } })
    .png()
    .toBuffer();
  pdf.addPage().drawImage(await pdf.embedPng(scan));
  const whole = await pdf.save();
  expect((await read('scan.pdf', whole)).text).toContain('is a scan');
  expect((await read('cut.pdf', whole.subarray(0, 200))).text).toMatch(/^E_UNSUPPORTED: cut.pdf is broken/);
  expect((await read('page.pdf', '<html>Sign in</html>')).text).toContain('not what its name says');

  const key = PDFHexString.of('ab'.repeat(32));
  pdf.context.trailerInfo.Encrypt = pdf.context.obj({ Filter: 'Standard', V: 1, R: 2, P: -44, O: key, U: key });
  expect((await read('locked.pdf', await pdf.save({ useObjectStreams: false }))).text).toContain('is encrypted');
});

test('a DOCX keeps its tables, with merged and empty cells in their columns', async () => {
  const rows = [
    cell('Region') + cell('Sales', '<w:gridSpan w:val="2"/>') + cell('Note'),
    cell('North', '<w:vMerge w:val="restart"/>') + cell('1') + cell('2') + cell('a|b'),
    cell('', '<w:vMerge/>') + cell('') + cell('4') + cell('x &lt; y'),
  ];
  const docx = await docxOf(
    `${paragraph('snake_case *as typed*')}<w:tbl>${rows.map((row) => `<w:tr>${row}</w:tr>`).join('')}</w:tbl>`,
  );
  expect((await read('report.docx', docx)).data.text.split('\n').slice(1, -1)).toEqual([
    'snake_case *as typed*',
    '',
    '| Region | Sales |  | Note |',
    '| --- | --- | --- | --- |',
    '| North | 1 | 2 | a\\|b |',
    '|  |  | 4 | x < y |',
  ]);
  expect((await read('cut.docx', docx.subarray(0, 300))).text).toContain('is broken');
  expect((await berth.fail('read_text_file', { path: 'report.docx' })).message).toContain('read_document');
});

test('an Office file with a password says so', async () => {
  const container = CFB.utils.cfb_new();
  CFB.utils.cfb_add(container, 'EncryptedPackage', Buffer.alloc(16));
  expect((await read('locked.xlsx', CFB.write(container, { type: 'buffer' }))).text).toContain('is encrypted');
});

test.each([false, true])('an XLSX gives values as shown (1904 dates: %s)', async (date1904) => {
  const cases = [
    [0.256, '0.0%', '25.6%'],
    [-1234.5, '$#,##0.00;($#,##0.00)', '($1,234.50)'],
    [42, '00000', '00042'],
    [0.1 + 0.2, undefined, '0.3'],
    [new Date('2024-02-29T13:30:00Z'), 'd mmm yyyy hh:mm', '29 Feb 2024 13:30'],
    [new Date('2024-03-04T00:00:00Z'), 'mm-dd-yy', '2024-03-04'],
    [{ formula: '1-1', result: 0 }, '0.00', '0.00'],
    [{ formula: 'SUM(A1:A3)' }, undefined, '=SUM(A1:A3)'],
    [{ error: '#DIV/0!' }, undefined, '#DIV/0!'],
    [{ richText: [{ text: 'two\n' }, { text: 'lines' }] }, undefined, 'two<br>lines'],
    [false, undefined, 'FALSE'],
    ...(date1904 ? [] : [[1.5, '[h]:mm', '36:00']]),
  ];
  const xlsx = await workbookOf((workbook) => {
    workbook.properties.date1904 = date1904;
    const sheet = workbook.addWorksheet('Values');
    for (const [index, [value, numFmt]] of cases.entries())
      Object.assign(sheet.getCell(index + 1, 3), { value }, numFmt && { numFmt });
  });
  expect((await read('values.xlsx', xlsx)).data.text.split('\n').slice(1, -1)).toEqual([
    'Sheet "Values"',
    '| row | C |',
    ...cases.map(([, , shown], index) => `| ${index + 1} | ${shown} |`),
  ]);
});

test('a sheet is chosen by name in any case, and a long one is read to its end', async () => {
  const xlsx = await workbookOf((workbook) => {
    workbook.addWorksheet('Empty');
    workbook.addWorksheet('All orders').addRows(Array.from({ length: 3000 }, (_, index) => [`order ${index}`, index]));
    workbook.addWorksheet('Secret', { state: 'hidden' }).addRow(['x']);
  });
  let text = '';
  for (let pages = ' all ORDERS '; pages; ) {
    const { data } = await read('orders.xlsx', xlsx, { pages });
    text += data.text;
    pages = data.nextPages;
  }
  expect(text.match(/order \d+/g)).toHaveLength(3000);
  expect((await read('orders.xlsx', xlsx, { pages: 'Secret' })).text).toContain('Sheet "Secret" (hidden)');
  expect((await read('orders.xlsx', xlsx, { pages: 'Nope' })).text).toContain('Empty, All orders, Secret');
});

test('a notebook comes with its outputs, however it was saved', async () => {
  const outputs = [
    { output_type: 'stream', text: ['one\n', 'two\n'] },
    { output_type: 'display_data', data: { 'image/png': 'AAAA', 'text/plain': ['<Figure>'] } },
    { output_type: 'error', ename: 'KeyError', evalue: 'k', traceback: ['\x1b[31mKeyError\x1b[0m: k'] },
  ];
  const cells = [
    { cell_type: 'markdown', source: '# Title' },
    { cell_type: 'code', execution_count: 3, source: ['a = 1\n', 'plot(a)'], outputs },
  ];
  const clean = JSON.stringify({ nbformat: 4, cells }, null, 1);
  const expected =
    '--- page 1 of 1 ---\n[cell 1: markdown]\n# Title\n\n[cell 2: code, run 3]\na = 1\nplot(a)\n' +
    '[output]\none\ntwo\n[output]\n<Figure>\n[image/png, not shown]\n[output]\nKeyError: k\n';
  for (const saved of [clean, `\uFEFF${clean.replaceAll('\n', '\r\n')}`, Buffer.from(`\uFEFF${clean}`, 'utf16le')])
    expect((await read('Analysis.IPYNB', saved)).data.text).toBe(expected);
  expect((await berth.call('read_text_file', { path: 'Analysis.IPYNB' })).text).toContain('read_document');
  expect((await read('merged.ipynb', `<<<<<<< HEAD\n${clean}`)).text).toContain('is broken');
});

test('pages lose no text, and a list of pages reads back as itself', () => {
  const line = fc
    .tuple(fc.constantFrom('a', '"', '😀', '\u0001'), fc.nat(30_000))
    .map(([unit, count]) => unit.repeat(count));
  fc.assert(
    fc.property(fc.array(line, { maxLength: 5 }), (lines) => {
      const pages = paginate(lines.join('\n'));
      expect(pages.join('')).toBe(lines.join('\n'));
      for (const page of pages) expect(JSON.stringify(page).length).toBeLessThan(25_000);
    }),
    { seed: 7, numRuns: 40 },
  );
  fc.assert(
    fc.property(fc.uniqueArray(fc.integer({ min: 1, max: 20 }), { minLength: 1 }), (numbers) => {
      expect(parsePages(describePages(numbers), { totalPages: 20 }, 'a.pdf')).toEqual(numbers);
    }),
    { seed: 7 },
  );
});
