import { readFileSync } from 'node:fs';
import ExcelJS from 'exceljs';
import fc from 'fast-check';
import JSZip from 'jszip';
import { PDFDocument, PDFName, StandardFonts } from 'pdf-lib';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import * as SheetJS from 'xlsx';
import { formatNumber } from '../../sandbox-image/daemon/documents/sheets/numbers.ts';
import { useBerth } from '../support/berth.ts';
import { useChromium } from '../support/chromium.ts';
import { needs } from '../support/programs.ts';
import { docxOf, openDocumentOf, relationships, xml, zipOf } from './packages.ts';

const berth = useBerth();
const browser = useChromium();

/** The name has no extension, so only the content can tell the format. */
async function read(content, format) {
  berth.write({ document: Buffer.from(await content) });
  const { data } = await berth.call('read_document', { path: 'document' });
  expect(data.format).toBe(format);
  return data.text.replace(/^--- page 1 of \d+ ---\n/, '').trimEnd();
}

test.each([
  ['openpyxl-chart.xlsx', '| 2 | tea | 3 |\n[chart] at D2'],
  ['openpyxl-comment.xlsx', '| 1 | item [comment by me: note] | n |\n| 2 | tea | 3 |'],
  ['no-row-numbers.xlsx', '| 1 | tea | gone |'],
  ['formats.xlsx', '| 5 | 1234567890123 |\n| 6 | 0.1234567890123 |\n| 7 | 123456789012 |\n| 8 | 1234567890.12 |'],
  ['date1904-true.xlsx', '| 1 | 2024-05-06 |'],
  ['error-in-date.xlsx', '| 1 | #DIV/0! | #DIV/0! |'],
  ['empty-shared-string.xlsx', '| row | A |\n| 1 | tea |'],
  ['japanese.pdf', '合計は五百円です\n--- page 2 of 2 ---\nありがとう'],
  ['form.pdf', 'Town: Springfield'],
  ['equation.docx', 'The area is $A=w*h$ in total.'],
  ['superscript-strike.docx', 'Dose 10<sup>3</sup> mg. Price ~~90~~75'],
  ['numbering.docx', '1. Price\n\nSome words between.\n\n2. Delivery'],
  ['embedded-workbook.docx', 'Quarterly report.'],
])('%s reads as it is', async (name, expected) => {
  const bytes = readFileSync(new URL(`fixtures/${name}`, import.meta.url));
  expect(await read(bytes, name.split('.')[1])).toContain(expected);
});

describe('workbooks', () => {
  test.each([
    [0.256, '0%', '26%', '0.256'],
    [5_000_000, '0,,', '5', '5000000'],
    [-3, '0;[Red]0', '3', '-3'],
    [7, ';;;', '', '7'],
    [1234567890123456, 'General', '1234567890123456', undefined],
    [45_000.5, 'm/d/yy', '2023-03-15 12:00', undefined],
    [45_000, 'mmm-yy', '2023-03-15', undefined],
    [-0.5, '[h]:mm', '-12:00', undefined],
  ])('%s in the format %s', (value, pattern, shown, stored) => {
    expect(formatNumber(value, pattern, false)).toEqual({ shown, stored });
  });

  test('no format loses a digit or a sign', () => {
    const patterns = fc.constantFrom('General', '0', '#,##0.00', '0.0%', '0.00E+00', '0,', '0.0;0.0', '# ?/?');
    fc.assert(
      fc.property(fc.integer(), fc.nat(9), patterns, (digits, places, pattern) => {
        const value = Number(`${digits}e-${places}`);
        const { shown, stored } = formatNumber(value, pattern, false);
        expect(Number(stored ?? shown.replaceAll(',', '').replace('%', 'e-2'))).toBe(value);
      }),
      { seed: 3, numRuns: 1000 },
    );
  });

  test('an XLSX marks what is struck out, raised, hidden, not calculated or not read', async () => {
    const workbook = new ExcelJS.Workbook();
    workbook.calcProperties.fullCalcOnLoad = true;
    const sheet = workbook.addWorksheet('Prices');
    const raised = { richText: [{ text: '<10 &amp; 10' }, { text: '3', font: { vertAlign: 'superscript' } }] };
    sheet.addRows([
      [90, raised, 0.256],
      [{ formula: 'A1*2', result: 0 }, { formula: 'A1*3', result: 270 }, 'plain'],
    ]);
    sheet.getCell('A1').font = { strike: true };
    sheet.getCell('C1').numFmt = '0%';
    sheet.getRow(2).hidden = true;
    sheet.getColumn(2).hidden = true;
    sheet.addImage(workbook.addImage({ base64: 'AAAA', extension: 'png' }), 'E5:F6');
    const zip = await JSZip.loadAsync(await workbook.xlsx.writeBuffer());
    const strings = await zip.file('xl/sharedStrings.xml')!.async('string');
    zip.file('xl/sharedStrings.xml', strings.replace('plain</t>', 'plain</t><r><t>, then a run</t></r>'));
    expect((await read(zip.generateAsync({ type: 'nodebuffer' }), 'xlsx')).split('\n').slice(2)).toEqual([
      '| row | A | B (hidden) | C |',
      '| 1 | ~~90~~ | <10 &amp; 10<sup>3</sup> | 26% [0.256] |',
      '| 2 (hidden) | =A1*2 | 270 | plain, then a run |',
      '[image] at E5',
    ]);
  });

  test('an XLSX keeps long integers and says what is filled, merged, pictured or broken', async () => {
    const cells = [
      '<c><v>12345678901234567891</v></c><c t="inlineStr"><is><t><![CDATA[a<b]]>_x0021_</t><rPh><t>no</t></rPh></is></c>',
      '<c><f t="shared" si="0" ref="A2:B2">A1*2</f></c><c><f t="shared" si="0"/></c>',
      '<c><v>5</v></c><c><v>5</v></c>',
      '<c t="e" vm="1"><v>#VALUE!</v></c><c t="s"><v>9</v></c>',
    ];
    const rows = cells.map((each) => `<row>${each}</row>`).join('');
    const xlsx = zipOf({
      'xl/workbook.xml': xml(
        'workbook',
        '<sheets><sheet name="A" r:id="a.xml"/><sheet name="B" r:id="b.xml"/></sheets>',
      ),
      'xl/_rels/workbook.xml.rels': relationships(['a.xml', 'b.xml'].map((name) => ['worksheet', name])),
      'xl/a.xml': xml('worksheet', `<sheetData>${rows}</sheetData><mergeCells><mergeCell ref="A3:B3"/></mergeCells>`),
      'xl/b.xml': '<worksheet><sheetData><row><c><v>1</v></c><c><v>23',
    });
    expect((await read(xlsx, 'xlsx')).split('\n').slice(2)).toEqual([
      '| 1 | 12345678901234567891 | a<b! |',
      '| 2 | =A1*2 | [not calculated: =A1*2, filled from A2] |',
      '| 3 | 5 | [under a merged cell: 5] |',
      '| 4 | [image or linked data, not read] | [text that the file has lost] |',
      '--- page 2 of 2 ---',
      'Sheet "B"',
      '| row | A |',
      '| 1 | 1 |',
      '[This sheet is broken, so something may be missing: its XML breaks off]',
    ]);
  });

  test.each(['xls', 'xlsb', 'ods'] as const)('a workbook saved as %s opens', async (bookType) => {
    const sheet = SheetJS.utils.aoa_to_sheet([[], [null, 'Größe', 1234567890123, true]]);
    const bytes = SheetJS.write({ SheetNames: ['One'], Sheets: { One: sheet } }, { type: 'buffer', bookType });
    expect(await read(bytes, bookType)).toContain('| row | B | C | D |\n| 2 | Größe | 1234567890123 | TRUE |');
  });

  test('an ODS keeps stored values and repeats, and too many repeats are refused', async () => {
    const table = (rows) =>
      `<table:table table:name="One"><table:table-row table:number-rows-repeated="${rows}">
        <table:table-cell table:number-columns-repeated="2"/>
        <table:table-cell office:value-type="float" office:value="1.255"><text:p>1,26 €</text:p></table:table-cell>
        <table:table-cell office:value-type="date" office:date-value="2024-03-04"/>
      </table:table-row></table:table>`;
    expect(await read(openDocumentOf('spreadsheet', table(2)), 'ods')).toContain(
      '| row | C | D |\n| 1 | 1,26 € [1.255] | 2024-03-04 |\n| 2 | 1,26 € [1.255] | 2024-03-04 |',
    );
    berth.write({ 'many.ods': await openDocumentOf('spreadsheet', table(1e9)) });
    expect((await berth.fail('read_document', { path: 'many.ods' })).code).toBe('E_TOO_LARGE');
  });
});

describe('text documents and slides', () => {
  const run = (text, properties = '') => `<w:r><w:rPr>${properties}</w:rPr><w:t>${text}</w:t></w:r>`;
  const points = (entries) => entries.map(([index, value]) => `<c:pt idx="${index}"><c:v>${value}</c:v></c:pt>`);

  test('a DOCX keeps what lies outside its plain runs', async () => {
    const paragraphs = [
      `${run('H')}${run('2', '<w:rStyle w:val="Low"/>')}${run('O')}`,
      `<w:r><w:noBreakHyphen/><w:t>5</w:t><w:sym w:font="Symbol" w:char="F06D"/><w:t>g</w:t></w:r>`,
      `<w:del><w:r><w:delText>90</w:delText></w:r></w:del><w:ins>${run('75')}</w:ins><w:r><w:commentReference w:id="1"/></w:r>`,
      `<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData></w:fldChar></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>${run('Agreed')}`,
      '<w:r><w:drawing><wp:docPr descr="A map"/><a:blip/></w:drawing><w:object><o:OLEObject ProgID="Equation.3"/></w:object></w:r>',
      '<w:r><w:drawing><c:chart r:id="chart.xml"/></w:drawing></w:r>',
    ];
    const labels = points(Object.entries(['Q1', 'Q2']));
    const docx = docxOf(paragraphs.map((each) => `<w:p>${each}</w:p>`).join(''), {
      styles: xml('w:styles', '<w:style w:styleId="Low"><w:rPr><w:vertAlign w:val="subscript"/></w:rPr></w:style>'),
      comments: xml('w:comments', `<w:comment w:id="1" w:author="Sales"><w:p>${run('Why?')}</w:p></w:comment>`),
      header: xml('w:hdr', `<w:p>${run('Draft')}</w:p>`),
      chart: xml('c:chartSpace', `<c:ser><c:cat>${labels}</c:cat><c:val>${points([[1, 8]])}</c:val></c:ser>`),
    });
    expect((await read(docx, 'docx')).split('\n\n')).toEqual([
      'H<sub>2</sub>O',
      '-5μg',
      '[deleted: 90]75 [comment by Sales: Why?]',
      '[x]Agreed',
      '[image: A map][embedded object, not read: Equation.3]',
      '[chart: series (Q2 = 8)]',
      '[header: Draft]',
    ]);
  });

  test('a PPTX has a page for each slide, in the order of the show', async () => {
    const slide = (shapes, attributes = '') =>
      xml('p:sld', `<p:cSld><p:spTree>${shapes}</p:spTree></p:cSld>`, attributes);
    const runs =
      '<a:r><a:t>10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>3</a:t></a:r><a:r><a:rPr strike="sngStrike"/><a:t>old</a:t></a:r>';
    const order = ['b.xml', 'lost.xml', 'a.xml'];
    const pptx = zipOf({
      'ppt/presentation.xml': xml(
        'p:presentation',
        `<p:sldIdLst>${order.map((id) => `<p:sldId r:id="${id}"/>`)}</p:sldIdLst>`,
      ),
      'ppt/_rels/presentation.xml.rels': relationships(order.map((name) => ['slide', name])),
      'ppt/a.xml': slide('<p:pic><a:blip/></p:pic>', 'show="0"'),
      'ppt/b.xml': slide(`<p:sp><p:txBody><a:p>${runs}</a:p></p:txBody></p:sp>`),
    });
    expect((await read(pptx, 'pptx')).split(/\n--- page \d of 3 ---\n/)).toEqual([
      '10<sup>3</sup>~~old~~',
      '[This slide is broken and could not be read.]',
      '[hidden slide]\n\n[image]',
    ]);
  });

  test('an ODT and an ODP keep raised text and mark pictures', async () => {
    const style =
      '<style:style style:name="Up" style:family="text"><style:text-properties style:text-position="super 58%"/></style:style>';
    const text = '<text:p>10<text:span text:style-name="Up">3</text:span></text:p>';
    const picture = '<drawing:frame><drawing:image/></drawing:frame>';
    expect(await read(openDocumentOf('text', `${text}<text:p>${picture}</text:p>`, style), 'odt')).toBe(
      '10<sup>3</sup>\n\n[image]',
    );
    const pages = [`<drawing:frame><drawing:text-box>${text}</drawing:text-box></drawing:frame>`, picture];
    const body = pages.map((page) => `<drawing:page>${page}</drawing:page>`).join('');
    expect(await read(openDocumentOf('presentation', body, style), 'odp')).toBe(
      '10<sup>3</sup>\n--- page 2 of 2 ---\n[image]',
    );
  });

  test('a format that is read as plain text says what may be missing', async () => {
    expect(await read('{\\rtf1 Hello\\par}', 'rtf')).toMatch(/^Hello\n\[In this format, superscripts/);
  });

  test('a zip that only holds a document is not taken for one', async () => {
    berth.write({ 'a.zip': await zipOf({ 'copy/xl/workbook.xml': '<workbook/>' }) });
    expect((await berth.fail('read_document', { path: 'a.zip' })).message).toContain('is not a PDF');
  });
});

describe('PDFs', () => {
  needs('chromium')('raised and struck text, pictures and drawings are marked, and underlines are not', async () => {
    const png = await sharp({ create: { width: 8, height: 8, channels: 3, background: 'red' } })
      .png()
      .toBuffer();
    const page = await browser.visitor();
    await page.setContent(`<p>Dose 10<sup>3</sup> of H<sub>2</sub>O</p><p>Will cost <s>90</s>75, <u>today</u></p>
      <img width="50" src="data:image/png;base64,${png.toString('base64')}"><p>End</p>
      <svg><circle cx="50" cy="50" r="40"/></svg>`);
    expect((await read(page.pdf(), 'pdf')).split('\n')).toEqual([
      'Dose 10<sup>3</sup> of H<sub>2</sub>O',
      'Will cost ~~90~~75, today',
      '[image]',
      'End',
      '[This page has drawings, which are not read.]',
    ]);
  });

  needs('chromium')('text in a font with no character map is marked', async () => {
    const page = await browser.visitor();
    await page.setContent('<p>Total due</p>');
    const pdf = await PDFDocument.load(await page.pdf());
    for (const [, object] of pdf.context.enumerateIndirectObjects()) (object as any).delete?.(PDFName.of('ToUnicode'));
    expect(await read(pdf.save(), 'pdf')).toMatch(/^\[unmapped font/);
  });

  needs('chromium')('right-to-left text is marked, since its order is inferred', async () => {
    const page = await browser.visitor();
    await page.setContent('<p dir="rtl" style="font-family: Liberation Sans">שלום</p>');
    expect(await read(page.pdf(), 'pdf')).toBe('שלום\n[Right-to-left text on this page may be in the wrong order.]');
  });

  test("a form's values stand by their labels, and only an empty page is blank", async () => {
    const pdf = await PDFDocument.create();
    const page = pdf.addPage();
    const font = await pdf.embedFont(StandardFonts.Helvetica);
    const form = pdf.getForm();
    const place = (label, y, field) => {
      page.drawText(label, { x: 50, y, size: 12, font });
      field.addToPage(page, { x: 120, y: y - 4, width: 16, height: 16 });
      return field;
    };
    place('Paid', 700, form.createCheckBox('paid')).check();
    place('Sent', 670, form.createCheckBox('sent'));
    place('Size', 640, form.createDropdown('size')).select('Large');
    pdf.addPage().drawRectangle({ width: 40, height: 40 });
    pdf.addPage();
    expect((await read(pdf.save(), 'pdf')).split(/\n--- .* ---\n/)).toEqual([
      'Paid [x]\nSent [ ]\nSize Large',
      '[This page has drawings, which are not read.]',
      '[This page is blank.]',
    ]);
  });
});
