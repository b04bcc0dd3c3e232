import type { Element } from '@xmldom/xmldom';
import { commentMarker, marker } from '../markers.ts';
import { chartTitle, drawingMarker } from '../office/drawings.ts';
import { type Package, targetOf } from '../office/package.ts';
import { attribute, child, children, descendants, isTrue, paragraphsText } from '../office/xml.ts';
import type { PagedDocument } from '../pages.ts';
import { addressOf, rangeOf } from './address.ts';
import { Sheet, workbookOf } from './sheet.ts';
import { readCells, type WorkbookParts } from './xlsx-cells.ts';
import { readSharedStrings, unescaped } from './xlsx-strings.ts';
import { readCellStyles } from './xlsx-styles.ts';

/** The cells are read from the XML itself, since libraries turn a missing result into 0, or round what is stored. */
export async function openXlsx(zip: Package): Promise<PagedDocument> {
  const main = (await zip.mainPart()) as string;
  const workbook = await zip.requiredXml(main);
  const relationships = await zip.relationships(main);
  const partOf = (kind: string): string => relationships.find(({ type }) => type === kind)?.part ?? `xl/${kind}.xml`;
  const parts: WorkbookParts = {
    strings: readSharedStrings((await zip.text(partOf('sharedStrings'))) ?? ''),
    styles: readCellStyles(await zip.xml(partOf('styles'))),
    is1904: isTrue(attribute(child(workbook, 'workbookPr'), 'date1904')),
    zeroIsPlaceholder: isTrue(attribute(child(workbook, 'calcPr'), 'fullCalcOnLoad')),
  };
  const sheets: Sheet[] = [];
  for (const entry of children(child(workbook, 'sheets'), 'sheet')) {
    const isHidden = (attribute(entry, 'state') ?? 'visible') !== 'visible';
    const sheet = new Sheet(unescaped(attribute(entry, 'name') ?? ''), isHidden);
    await fill(sheet, zip, targetOf(entry, relationships), parts).catch((error: Error) =>
      sheet.extras.push(marker('This sheet is broken, so something may be missing', error.message.slice(0, 200))),
    );
    sheets.push(sheet);
  }
  return workbookOf('xlsx', sheets);
}

async function fill(sheet: Sheet, zip: Package, source: string | undefined, parts: WorkbookParts): Promise<void> {
  const xml = await zip.text(source);
  if (!source || !xml) throw new Error('the file lacks its cells');
  readCells(xml, sheet, parts);
  for (const { type, part } of await zip.relationships(source)) {
    if (type === 'comments') addComments(sheet, await zip.xml(part));
    if (type === 'drawing') await addDrawings(sheet, zip, part);
    if (type === 'oleObject' || type === 'package') sheet.extras.push(marker('embedded object, not read'));
    if (type === 'ctrlProp') sheet.extras.push(controlMarker(await zip.xml(part)));
  }
}

function addComments(sheet: Sheet, root: Element | undefined): void {
  const authors = children(child(root, 'authors')).map(({ textContent }) => textContent);
  for (const comment of children(child(root, 'commentList'), 'comment')) {
    const [{ row, column }] = rangeOf(attribute(comment, 'ref') ?? '');
    const text = descendants(comment, 't').map(({ textContent }) => textContent);
    const note = commentMarker(authors[Number(attribute(comment, 'authorId'))], unescaped(text.join('')));
    sheet.set(row, column, `${sheet.rows[row]?.[column] ?? ''} ${note}`);
  }
}

async function addDrawings(sheet: Sheet, zip: Package, part: string): Promise<void> {
  const relationships = await zip.relationships(part);
  for (const anchor of children(await zip.xml(part))) {
    const text = paragraphsText(descendants(anchor, 'Fallback')[0] ?? anchor);
    // A chart's values are in the cells.
    const described = text ? marker('text box', text) : await drawingMarker(anchor, zip, relationships, chartTitle);
    const from = descendants(anchor, 'from')[0];
    const at = (name: string): number => Number(child(from, name)?.textContent);
    sheet.extras.push(from ? `${described} at ${addressOf({ row: at('row'), column: at('col') })}` : described);
  }
}

function controlMarker(control: Element | undefined): string {
  return marker('form control', [attribute(control, 'objectType'), attribute(control, 'checked')].join(' '));
}
