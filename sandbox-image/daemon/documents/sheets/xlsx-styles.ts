import type { Element } from '@xmldom/xmldom';
import type { Marks } from '../markers.ts';
import { attribute, child, children, descendants, isTrue } from '../office/xml.ts';
import { builtInPattern } from './numbers.ts';

export interface CellStyle {
  pattern: string;
  marks: Marks;
}

/** What one property of a font does to text. */
export function fontMarks(property: string, value: string | undefined): Marks {
  if (property === 'strike') return { struck: isTrue(value ?? 'true') };
  if (property !== 'vertAlign') return {};
  return { position: value === 'superscript' ? 'sup' : value === 'subscript' ? 'sub' : undefined };
}

/** By the index that a cell names. */
export function readCellStyles(root: Element | undefined): CellStyle[] {
  const patterns = new Map(
    descendants(child(root, 'numFmts'), 'numFmt').map((each) => [
      Number(attribute(each, 'numFmtId')),
      attribute(each, 'formatCode'),
    ]),
  );
  const fonts = listed(child(root, 'fonts'), 'font').map(
    (font): Marks =>
      Object.assign({}, ...children(font).map((each) => fontMarks(each.localName as string, attribute(each, 'val')))),
  );
  return listed(child(root, 'cellXfs'), 'xf').map((style) => {
    const id = Number(attribute(style, 'numFmtId') ?? 0);
    return { pattern: patterns.get(id) ?? builtInPattern(id), marks: fonts[Number(attribute(style, 'fontId'))] ?? {} };
  });
}

/** An entry that is written in several ways still has one index. */
function listed(list: Element | undefined, name: string): (Element | undefined)[] {
  return children(list).map((each) => (each.localName === name ? each : descendants(each, name).at(-1)));
}
