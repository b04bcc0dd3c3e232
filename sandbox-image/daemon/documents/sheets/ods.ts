import type { Element } from '@xmldom/xmldom';
import { BerthError } from '../../../protocol/errors.ts';
import { joinMarks, marked } from '../markers.ts';
import { annotationMarker, frameMarker, linesOf, readStyles, type StyleMarks } from '../office/open-document.ts';
import type { Package } from '../office/package.ts';
import { attribute, child, children, descendants } from '../office/xml.ts';
import type { PagedDocument } from '../pages.ts';
import { MOST_COLUMNS } from './address.ts';
import { storedDigits, withStored } from './numbers.ts';
import { Sheet, workbookOf } from './sheet.ts';

/** A few bytes can ask for a cell to be repeated billions of times. */
const MOST_CELLS = 5_000_000;

const repeats = (element: Element, what: string): number => Number(attribute(element, `number-${what}-repeated`) ?? 1);
const isHidden = (element: Element): boolean => (attribute(element, 'visibility') ?? 'visible') !== 'visible';
const isDrawing = ({ namespaceURI }: Element): boolean => Boolean(namespaceURI?.includes(':drawing:'));

/** Each cell holds both its value and its text as shown, so there is no format to work out. */
export async function openOds(zip: Package, name: string): Promise<PagedDocument> {
  const content = await zip.requiredXml('content.xml');
  const styles = await readStyles(zip, content);
  const hiddenStyles = descendants(child(content, 'automatic-styles'), 'table-properties')
    .filter((properties) => attribute(properties, 'display') === 'false')
    .map((properties) => attribute(properties.parentNode as Element, 'name'));
  let cells = 0;

  function readRow(sheet: Sheet, element: Element, top: number): void {
    const height = repeats(element, 'rows');
    let left = 0;
    for (const cell of children(element)) {
      const width = repeats(cell, 'columns');
      const text = cellText(sheet, cell, styles);
      cells += text ? width * height : 0;
      if (cells > MOST_CELLS) {
        throw new BerthError('E_TOO_LARGE', `${name} has more than ${MOST_CELLS} cells. Use a command for it.`);
      }
      for (let row = top; text && row < top + height; row++) {
        if (isHidden(element)) sheet.hiddenRows.add(row);
        for (let column = left; column < left + width; column++) sheet.set(row, column, text);
      }
      left += width;
    }
  }

  const sheets = children(child(content, 'body', 'spreadsheet'), 'table').map((table) => {
    const sheet = new Sheet(attribute(table, 'name') ?? '', hiddenStyles.includes(attribute(table, 'style-name')));
    let [row, column] = [0, 0];
    for (const element of descendants(table, 'table-row', 'table-column')) {
      if (element.localName === 'table-row') {
        readRow(sheet, element, row);
        row += repeats(element, 'rows');
        continue;
      }
      const end = Math.min(column + repeats(element, 'columns'), MOST_COLUMNS);
      for (; column < end; column++) if (isHidden(element)) sheet.hiddenColumns.add(column);
    }
    sheet.extras.push(...children(child(table, 'shapes')).map((shape) => frameMarker(shape, styles)));
    return sheet;
  });
  return workbookOf('ods', sheets);
}

function cellText(sheet: Sheet, cell: Element, styles: StyleMarks): string {
  const { struck, position } = styles(attribute(cell, 'style-name'));
  const value = marked(valueText(sheet, cell, joinMarks(linesOf(cell, styles))), { struck, position });
  const comments = children(cell, 'annotation').map((each) => annotationMarker(each, styles));
  const drawings = children(cell).filter(isDrawing);
  return [value, ...comments, ...drawings.map((each) => frameMarker(each, styles))].join(' ').trim();
}

function valueText(sheet: Sheet, cell: Element, shown: string): string {
  const get = (name: string): string | undefined => attribute(cell, name);
  // LibreOffice gives an error cell a value too, and a second type that says so.
  if (Array.from(cell.attributes).some(({ localName, value }) => localName === 'value-type' && value === 'error'))
    return shown;
  switch (get('value-type')) {
    case 'float':
    case 'percentage':
    case 'currency': {
      const value = Number(get('value'));
      if (Number.isNaN(value)) return shown;
      return shown ? sheet.number(withStored(shown, value)) : storedDigits(value);
    }
    case 'date':
      return get('date-value')?.replace('T', ' ') ?? shown;
    case 'time':
      return clockOf(get('time-value') ?? '') ?? (shown || (get('time-value') ?? ''));
    case 'boolean':
      return get('boolean-value')?.toUpperCase() ?? shown;
    default:
      return get('string-value') || shown || (get('value-type') ? '' : (get('formula')?.replace(/^\w+:/, '') ?? ''));
  }
}

/** `PT36H05M00S` is 36:05:00. */
function clockOf(duration: string): string | undefined {
  const [, sign, hours, minutes = '', seconds = ''] = /^(-?)PT(\d+)H(\d+)M([\d.]+)S$/.exec(duration) ?? [];
  return hours && `${sign}${hours}:${minutes.padStart(2, '0')}:${seconds.padStart(2, '0')}`;
}
