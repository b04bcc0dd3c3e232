import { DOMParser, type Element, type Node, XMLSerializer } from '@xmldom/xmldom';

// Names are matched without their namespace, because strict and transitional Office files use different ones.

export function parseXml(text: string): Element {
  const parser = new DOMParser({ onError: () => {} });
  return parser.parseFromString(text.trimStart(), 'text/xml').documentElement as Element;
}

export function serialize(root: Element): string {
  return new XMLSerializer().serializeToString(root);
}

export function isElement(node: Node): node is Element {
  return node.nodeType === node.ELEMENT_NODE;
}

export function children(parent: Element | undefined, name?: string): Element[] {
  return Array.from(parent?.childNodes ?? [])
    .filter(isElement)
    .filter((each) => !name || each.localName === name);
}

/** Follows a path of names, taking the first match at each step. */
export function child(parent: Element | undefined, ...path: string[]): Element | undefined {
  return path.reduce((element, name) => children(element, name)[0], parent);
}

/** In document order. The list does not follow later changes. */
export function descendants(parent: Element | undefined, ...names: string[]): Element[] {
  const found: Element[] = [];
  function visit(element: Element | undefined): void {
    for (let node = element?.firstChild; node; node = node.nextSibling) {
      if (!isElement(node)) continue;
      if (names.includes(node.localName as string)) found.push(node);
      visit(node);
    }
  }
  visit(parent);
  return found;
}

export function attribute(element: Element | undefined, name: string): string | undefined {
  return Array.from(element?.attributes ?? []).find(({ localName }) => localName === name)?.value;
}

export function isTrue(value: string | undefined): boolean {
  return value === '1' || value === 'true' || value === 'on';
}

/** A new element in the namespace of `like`. */
export function create(like: Element, name: string, ...content: (Node | string)[]): Element {
  const document = like.ownerDocument as NonNullable<Element['ownerDocument']>;
  const element = document.createElementNS(like.namespaceURI, like.prefix ? `${like.prefix}:${name}` : name);
  for (const each of content) element.appendChild(typeof each === 'string' ? document.createTextNode(each) : each);
  return element;
}

export function insertBefore(element: Element, added: Node): void {
  element.parentNode?.insertBefore(added, element);
}

export function replace(element: Element, replacement: Node): void {
  insertBefore(element, replacement);
  element.parentNode?.removeChild(element);
}

/** The text of Office paragraphs on one line, without their formatting. */
export function paragraphsText(parent: Element | undefined): string {
  const textOf = (paragraph: Element): string =>
    descendants(paragraph, 't', 'tab', 'br')
      .map((each) => each.textContent || ' ')
      .join('')
      .trim();
  return descendants(parent, 'p').map(textOf).filter(Boolean).join(' ');
}
