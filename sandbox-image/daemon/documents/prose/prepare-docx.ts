import type { Element } from '@xmldom/xmldom';
import { codePoint } from 'dingbat-to-unicode';
import { commentMarker, type Marks, marked, marker } from '../markers.ts';
import { drawingMarker } from '../office/drawings.ts';
import type { Package } from '../office/package.ts';
import {
  attribute,
  child,
  children,
  create,
  descendants,
  insertBefore,
  isTrue,
  paragraphsText,
  replace,
} from '../office/xml.ts';

type Styles = Map<string | undefined, Element>;

const val = (element: Element | undefined): string | undefined => attribute(element, 'val');
const isOn = (flag: Element | undefined): boolean => flag !== undefined && isTrue(val(flag) ?? 'true');
const run = (like: Element, text: string): Element => create(like, 'r', create(like, 't', text));
const paragraph = (like: Element, text: string): Element => create(like, 'p', run(like, text));

export async function prepareDocx(zip: Package): Promise<{ slides?: number }> {
  const main = (await zip.mainPart()) as string;
  const relationships = await zip.relationships(main);
  const partsOf = (...types: string[]): string[] =>
    relationships.filter(({ type, part }) => types.includes(type) && zip.has(part)).map(({ part }) => part);
  const byId = async (type: string, name: string, key: string): Promise<Styles> =>
    new Map(children(await zip.xml(partsOf(type)[0]), name).map((each) => [attribute(each, key), each]));
  const styles = await byId('styles', 'style', 'styleId');
  const comments = await byId('comments', 'comment', 'id');

  async function prepared(part: string): Promise<Element> {
    const root = await zip.requiredXml(part);
    for (const text of descendants(root, 't')) if (text.namespaceURI === root.namespaceURI) markText(text, styles);
    writeOutElements(root, comments);
    const own = await zip.relationships(part);
    for (const drawing of descendants(root, 'drawing', 'pict', 'object')) {
      const holds = (...names: string[]): boolean => descendants(drawing, ...names).length > 0;
      const text = create(root, 't', await drawingMarker(drawing, zip, own));
      // The converter reads the text of boxes and diagrams.
      if (!holds('txbxContent', 'relIds')) replace(drawing, text);
      else if (holds('blip', 'imagedata', 'relIds')) insertBefore(drawing, text);
    }
    return root;
  }

  const document = await prepared(main);
  const margins = new Set<string>();
  for (const kind of ['header', 'footer']) {
    for (const part of partsOf(kind)) {
      const text = paragraphsText(await prepared(part));
      if (text) margins.add(marker(kind, text));
    }
  }
  for (const text of margins) child(document, 'body')?.appendChild(paragraph(document, text));
  zip.write(main, document);
  for (const part of partsOf('footnotes', 'endnotes')) zip.write(part, await prepared(part));
  return {};
}

/** A run's own properties come first, then those of its style and of its paragraph's, each with its ancestors. */
function propertyOf(run: Element, name: string, styles: Styles): Element | undefined {
  function inherited(id: string | undefined, depth = 0): Element | undefined {
    const style = id === undefined || depth > 20 ? undefined : styles.get(id);
    return style && (child(style, 'rPr', name) ?? inherited(val(child(style, 'basedOn')), depth + 1));
  }
  const parent = run.parentNode as Element;
  const settings = parent.firstChild?.localName === 'pPr' ? (parent.firstChild as Element) : undefined;
  return (
    child(run, 'rPr', name) ?? inherited(val(child(run, 'rPr', 'rStyle'))) ?? inherited(val(child(settings, 'pStyle')))
  );
}

function markText(element: Element, styles: Styles): void {
  const property = (name: string): Element | undefined => propertyOf(element.parentNode as Element, name, styles);
  const positions: Record<string, Marks['position']> = { superscript: 'sup', subscript: 'sub' };
  const font = attribute(property('rFonts'), 'ascii') ?? '';
  const typed = element.textContent ?? '';
  const plain = /^(symbol|w[ie][nb]g?dings.*)$/i.test(font)
    ? typed.replace(/[!-\xff\uF021-\uF0FF]/g, (each) => symbol(font, each.charCodeAt(0)))
    : typed;
  const text = marked(plain, { position: positions[val(property('vertAlign')) ?? ''] });
  const shown = text.trim() && isOn(property('vanish')) ? marker('hidden', text) : text;
  if (shown !== typed) element.textContent = shown;
}

/** A symbol font shows other characters than the ones that are stored: its `m` is µ. */
function symbol(font: string, code: number): string {
  return codePoint(font, code & 0xff)?.string ?? marker('symbol', font);
}

function writeOutElements(root: Element, comments: Styles): void {
  const textOf = (element: Element | undefined, name = 't'): string =>
    descendants(element, name)
      .map((each) => each.textContent)
      .join('');
  const text = (content: string): Element => create(root, 't', content);
  const replacements: Record<string, (element: Element) => Element | undefined> = {
    noBreakHyphen: () => text('-'),
    sym: (each) => text(symbol(attribute(each, 'font') ?? '', Number.parseInt(attribute(each, 'char') ?? '', 16))),
    ruby: (each) => text(`${textOf(child(each, 'rubyBase'))}(${textOf(child(each, 'rt'))})`),
    altChunk: () => paragraph(root, marker('embedded document, not read')),
    contentPart: () => text(marker('drawing')),
    del: (each) => (textOf(each, 'delText') ? run(root, marker('deleted', textOf(each, 'delText'))) : undefined),
    commentReference: (each) => {
      const comment = comments.get(attribute(each, 'id'));
      return text(` ${commentMarker(attribute(comment, 'author'), paragraphsText(comment))}`);
    },
  };
  for (const element of descendants(root, ...Object.keys(replacements))) {
    const replacement = replacements[element.localName as string]?.(element);
    if (replacement) replace(element, replacement);
  }
  for (const field of descendants(root, 'ffData')) {
    const value = formValue(field);
    if (value) insertBefore(field.parentNode as Element, text(value));
  }
}

/** A text field's value is ordinary text already. */
function formValue(field: Element): string | undefined {
  const box = child(field, 'checkBox');
  if (box) return isOn(child(box, 'checked') ?? child(box, 'default')) ? '[x]' : '[ ]';
  const list = child(field, 'ddList');
  return val(children(list, 'listEntry')[Number(val(child(list, 'result') ?? child(list, 'default')) ?? 0)]);
}
