import type { Element } from '@xmldom/xmldom';
import { commentMarker, marked, marker } from '../markers.ts';
import { drawingMarker } from '../office/drawings.ts';
import { type Package, targetOf } from '../office/package.ts';
import {
  attribute,
  child,
  children,
  create,
  descendants,
  insertBefore,
  paragraphsText,
  replace,
} from '../office/xml.ts';
import { slideStart } from './slides.ts';

const DRAWING_NAMESPACE = 'http://schemas.openxmlformats.org/drawingml/2006/main';

export async function preparePptx(zip: Package): Promise<{ slides: number }> {
  const main = (await zip.mainPart()) as string;
  const relationships = await zip.relationships(main);
  const entries = children(child(await zip.requiredXml(main), 'sldIdLst'));
  for (const [index, entry] of entries.entries()) {
    const part = targetOf(entry, relationships);
    if (part && zip.has(part)) await prepareSlide(zip, part, index + 1);
  }
  return { slides: entries.length };
}

async function prepareSlide(zip: Package, part: string, number: number): Promise<void> {
  const slide = await zip.requiredXml(part);
  const relationships = await zip.relationships(part);
  markPositions(slide);
  for (const drawing of descendants(slide, 'pic', 'graphicFrame', 'contentPart')) {
    if (descendants(drawing, 'tbl').length > 0) continue;
    const shape = textShape(slide, await drawingMarker(drawing, zip, relationships));
    // The converter reads the text of a diagram.
    if (descendants(drawing, 'relIds').length > 0) insertBefore(drawing, shape);
    else replace(drawing, shape);
  }
  const shapes = child(slide, 'cSld', 'spTree');
  const prepend = (text: string): unknown => shapes?.insertBefore(textShape(slide, text), shapes.firstChild);
  const append = (text: string): unknown => shapes?.appendChild(textShape(slide, text));
  if (descendants(slide, 'blipFill').length > 0) append(marker('image'));
  if (['0', 'false'].includes(attribute(slide, 'show') ?? '')) prepend(marker('hidden slide'));
  prepend(slideStart(number));
  for (const related of relationships.filter(({ type }) => type === 'comments')) {
    for (const comment of children(await zip.xml(related.part)))
      append(commentMarker(undefined, child(comment, 'text')?.textContent ?? paragraphsText(comment)));
  }
  zip.write(part, slide);

  const notesPart = relationships.find(({ type }) => type === 'notesSlide')?.part;
  const notes = await zip.xml(notesPart);
  if (notesPart && notes) zip.write(notesPart, markPositions(notes));
}

function markPositions(root: Element): Element {
  for (const run of descendants(root, 'r')) {
    const baseline = Number.parseFloat(attribute(child(run, 'rPr'), 'baseline') ?? '');
    const text = child(run, 't');
    if (text && baseline) text.textContent = marked(text.textContent ?? '', { position: baseline > 0 ? 'sup' : 'sub' });
  }
  return root;
}

function textShape(slide: Element, text: string): Element {
  const paragraph = slide.ownerDocument?.createElementNS(DRAWING_NAMESPACE, 'added:p') as Element;
  paragraph.appendChild(create(paragraph, 'pPr', create(paragraph, 'buNone')));
  paragraph.appendChild(create(paragraph, 'r', create(paragraph, 't', text)));
  return create(slide, 'sp', create(slide, 'txBody', paragraph));
}
