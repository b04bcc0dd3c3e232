import type { PDFPageProxy } from 'pdfjs-dist';
import { commentMarker, marker } from '../markers.ts';
import type { Box, Insert } from './graphics.ts';

/** The fields of pdf.js's annotations that are used here. */
interface Annotation {
  subtype: string;
  rect: Box;
  hidden?: boolean;
  quadPoints?: ArrayLike<number>;
  titleObj?: { str: string };
  contentsObj?: { str: string };
  textContent?: string[];
  file?: { filename: string };
  fieldType?: string;
  fieldName?: string;
  fieldValue?: string | string[] | null;
  options?: { exportValue: string; displayValue: string }[];
  checkBox?: boolean;
  radioButton?: boolean;
  pushButton?: boolean;
  exportValue?: string;
  buttonValue?: string;
}

const SILENT = ['Link', 'Popup', 'Highlight', 'Underline', 'Squiggly', 'StrikeOut'];

/** Form values, comments and stamps lie over a page and are no part of its text. */
export async function readAnnotations(page: PDFPageProxy): Promise<{ inserts: Insert[]; strokes: Box[] }> {
  const annotations = ((await page.getAnnotations()) as Annotation[]).filter(({ hidden }) => !hidden);
  return {
    inserts: annotations.flatMap((each) => (each.subtype === 'Widget' ? field(each) : note(each)) ?? []),
    strokes: annotations.filter(({ subtype }) => subtype === 'StrikeOut').flatMap(strokesOf),
  };
}

function field(widget: Annotation): Insert | undefined {
  const { rect: box, fieldName = '', fieldValue, options } = widget;
  if (widget.pushButton) return undefined;
  if (widget.fieldType === 'Sig') return { box, text: marker('signature field, not read', fieldName) };
  const shown = (value: string): string => options?.find((each) => each.exportValue === value)?.displayValue ?? value;
  const isChecked = fieldValue && fieldValue !== 'Off' && fieldValue === (widget.exportValue ?? widget.buttonValue);
  const value =
    widget.checkBox || widget.radioButton
      ? `[${isChecked ? 'x' : ' '}]`
      : [fieldValue ?? []].flat().map(shown).join(', ').replace(/\s+/g, ' ').trim();
  return { box, text: marker(`field ${fieldName}`, value || 'empty'), inline: value || marker('empty field') };
}

function note({ subtype, rect: box, titleObj, contentsObj, textContent, file }: Annotation): Insert | undefined {
  const text = textContent?.join(' ') || contentsObj?.str;
  if (file) return { box, text: marker('attached file, not read', file.filename) };
  if (text && subtype !== 'Popup' && subtype !== 'Link') return { box, text: commentMarker(titleObj?.str, text) };
  return SILENT.includes(subtype) ? undefined : { box, text: marker(`${subtype} annotation, not read`) };
}

/** Each line of struck text has four corners, the upper left first and the lower right last. */
function strokesOf({ quadPoints, rect }: Annotation): Box[] {
  const points = Array.from(quadPoints ?? [rect[0], rect[3], 0, 0, 0, 0, rect[2], rect[1]]);
  return Array.from({ length: points.length / 8 }, (_, index) => {
    const [left = 0, top = 0, , , , , right = 0, bottom = 0] = points.slice(index * 8);
    return [left, (top + bottom) / 2, right, (top + bottom) / 2];
  });
}
