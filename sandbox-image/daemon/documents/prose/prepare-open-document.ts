import type { Element } from '@xmldom/xmldom';
import { type Marks, marked, marker } from '../markers.ts';
import { annotationMarker, frameMarker, linesOf, readStyles, type StyleMarks } from '../office/open-document.ts';
import type { Package } from '../office/package.ts';
import { attribute, child, children, create, descendants, isElement, isTrue, replace } from '../office/xml.ts';
import { slideStart } from './slides.ts';

const namespace = (name: string): string => `urn:oasis:names:tc:opendocument:xmlns:${name}:1.0`;

/** ODT and ODP. */
export async function prepareOpenDocument(zip: Package): Promise<{ slides?: number }> {
  const content = await zip.requiredXml('content.xml');
  const styles = await readStyles(zip, content);
  const body = child(content, 'body');
  const element = (space: string, name: string): Element =>
    content.ownerDocument?.createElementNS(namespace(space), `${space}:${name}`) as Element;
  const text = (name: string, value: string): Element => create(element('text', name), name, value);
  const frame = (value: string): Element => {
    const like = element('drawing', 'frame');
    return create(like, 'frame', create(like, 'text-box', text('p', value)));
  };
  /** On a slide only frames are read, and in a paragraph only spans stay in their place. */
  const inPlaceOf = (old: Element, value: string): void => {
    const parent = old.parentNode as Element;
    if (['page', 'g'].includes(parent.localName as string)) replace(old, frame(value));
    else replace(old, text(parent.localName === 'text' ? 'p' : 'span', value));
  };

  for (const each of descendants(body, 'annotation')) inPlaceOf(each, annotationMarker(each, styles));
  for (const each of descendants(body, 'frame')) {
    const href = attribute(child(each, 'object'), 'href')?.replace(/^\.\/|\/$/g, '');
    const object = href ? await zip.xml(`${href}/content.xml`).catch(() => undefined) : child(each, 'object', 'math');
    const isRead = object?.localName === 'math' || child(each, 'text-box') || child(each, 'table');
    if (!isRead) inPlaceOf(each, frameMarker(each, styles));
    // A picture beside what is read is only its preview.
    else for (const preview of children(each, 'image')) each.removeChild(preview);
  }
  const controls = new Map(descendants(body, 'form').flatMap((form) => children(form).map(controlEntry)));
  for (const each of descendants(body, 'control'))
    inPlaceOf(each, controls.get(attribute(each, 'control')) ?? marker('form control'));
  if (body) markPositions(body, styles, undefined);

  const margins = descendants(child(await zip.xml('styles.xml'), 'master-styles'), 'header', 'footer')
    .filter((each) => linesOf(each, styles).trim())
    .map((each) => marker(each.localName as string, linesOf(each, styles)));
  for (const margin of new Set(margins)) child(body, 'text')?.appendChild(text('p', margin));

  const presentation = child(body, 'presentation');
  const pages = children(presentation, 'page');
  for (const [index, page] of pages.entries()) {
    // The converter puts a slide's titles before all else.
    const start = frame(slideStart(index + 1));
    start.setAttributeNS(namespace('presentation'), 'presentation:class', 'title');
    page.insertBefore(start, page.firstChild);
  }
  zip.write('content.xml', content);
  return { slides: presentation && pages.length };
}

function controlEntry(control: Element): [string | undefined, string] {
  const get = (name: string): string | undefined => attribute(control, name);
  if (control.localName === 'checkbox' || control.localName === 'radio') {
    const isChecked = get('current-state') === 'checked' || isTrue(get('current-selected'));
    return [get('id'), `${isChecked ? '[x]' : '[ ]'} ${get('label') ?? ''}`];
  }
  const chosen = children(control, 'option').find((option) => isTrue(attribute(option, 'current-selected')));
  return [get('id'), marker('field', get('current-value') ?? attribute(chosen, 'label') ?? get('value'))];
}

function markPositions(element: Element, styles: StyleMarks, inherited: Marks['position']): void {
  const { position } = { position: inherited, ...styles(attribute(element, 'style-name')) };
  for (const node of Array.from(element.childNodes)) {
    if (isElement(node)) markPositions(node, styles, node.localName === 'note' ? undefined : position);
    else if (position) node.textContent = marked(node.textContent ?? '', { position });
  }
}
