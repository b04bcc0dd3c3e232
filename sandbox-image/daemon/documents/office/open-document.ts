import type { Element, Node } from '@xmldom/xmldom';
import { commentMarker, type Marks, marked, marker } from '../markers.ts';
import type { Package } from './package.ts';
import { attribute, child, children, descendants, isElement } from './xml.ts';

const LONGEST_SPACE = 100;

/** Looks up what an OpenDocument style does to text. What the style leaves unsaid is absent. */
export type StyleMarks = (name: string | undefined) => Marks;

export async function readStyles(zip: Package, content: Element): Promise<StyleMarks> {
  const sections = [child(await zip.xml('styles.xml'), 'styles'), child(content, 'automatic-styles')];
  const all = sections.flatMap((section) => children(section, 'style'));
  const styles = new Map(all.map((style) => [attribute(style, 'name'), style]));
  function marksOf(name: string | undefined, depth = 0): Marks {
    const style = name && styles.get(name);
    // The depth ends a circle of parents.
    if (!style || depth > 20) return {};
    const properties = child(style, 'text-properties');
    const position = attribute(properties, 'text-position');
    const line = attribute(properties, 'text-line-through-style');
    return {
      ...marksOf(attribute(style, 'parent-style-name'), depth + 1),
      ...(position && { position: positionOf(position) }),
      ...(line && { struck: line !== 'none' }),
    };
  }
  return marksOf;
}

/** The value is `super`, `sub` or a percentage of the font's height. */
function positionOf(value: string): Marks['position'] {
  if (value.startsWith('super') || Number.parseFloat(value) > 0) return 'sup';
  return value.startsWith('sub') || Number.parseFloat(value) < 0 ? 'sub' : undefined;
}

/** The paragraphs directly in an element, each on a line. */
export function linesOf(parent: Element, styles: StyleMarks, inherited: Marks = {}): string {
  function textOf(node: Node, outer: Marks): string {
    if (!isElement(node)) return marked((node.nodeValue ?? '').replace(/[\t\r\n ]+/g, ' '), outer);
    if (node.localName === 's') return ' '.repeat(Math.min(Number(attribute(node, 'c') ?? 1), LONGEST_SPACE));
    if (node.localName === 'tab') return '\t';
    if (node.localName === 'line-break') return '\n';
    const marks = { ...outer, ...styles(attribute(node, 'style-name')) };
    return Array.from(node.childNodes, (each) => textOf(each, marks)).join('');
  }
  const paragraphs = children(parent).filter(({ localName }) => ['p', 'h', 'list'].includes(localName as string));
  return paragraphs.map((each) => textOf(each, inherited)).join('\n');
}

export function annotationMarker(annotation: Element, styles: StyleMarks): string {
  return commentMarker(child(annotation, 'creator')?.textContent, linesOf(annotation, styles));
}

/** What stands in the text for a frame or a shape. */
export function frameMarker(frame: Element, styles: StyleMarks): string {
  const holds = (...names: string[]): boolean => descendants(frame, ...names).length > 0;
  const description = (child(frame, 'title') ?? child(frame, 'desc'))?.textContent;
  if (holds('object', 'object-ole', 'plugin')) return marker('chart or embedded object, not read', description);
  if (holds('image')) return marker('image', description);
  return marker('drawing', linesOf(child(frame, 'text-box') ?? frame, styles) || description);
}
