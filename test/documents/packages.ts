import JSZip from 'jszip';

const OOXML = 'http://schemas.openxmlformats.org';
const RELATIONSHIPS = `${OOXML}/officeDocument/2006/relationships`;
const NAMESPACES = Object.entries({
  w: `${OOXML}/wordprocessingml/2006/main`,
  p: `${OOXML}/presentationml/2006/main`,
  a: `${OOXML}/drawingml/2006/main`,
  c: `${OOXML}/drawingml/2006/chart`,
  wp: `${OOXML}/drawingml/2006/wordprocessingDrawing`,
  r: RELATIONSHIPS,
  o: 'urn:schemas-microsoft-com:office:office',
  ...Object.fromEntries(
    ['office', 'text', 'table', 'style', 'drawing'].map((name) => [
      name,
      `urn:oasis:names:tc:opendocument:xmlns:${name}:1.0`,
    ]),
  ),
})
  .map(([prefix, uri]) => `xmlns:${prefix}="${uri}"`)
  .join(' ');

export const xml = (root: string, body: string, attributes = '') =>
  `<${root} ${NAMESPACES} ${attributes}>${body}</${root}>`;

/** Each target's id is its own name. */
export const relationships = (targets: [type: string, target: string][]) =>
  `<Relationships xmlns="${OOXML}/package/2006/relationships">${targets
    .map(([type, target]) => `<Relationship Id="${target}" Type="${RELATIONSHIPS}/${type}" Target="${target}"/>`)
    .join('')}</Relationships>`;

export function zipOf(parts: Record<string, string>) {
  const zip = new JSZip();
  for (const [name, content] of Object.entries(parts)) zip.file(name, content);
  return zip.generateAsync({ type: 'nodebuffer' });
}

/** `related` is by the type of relationship. */
export const docxOf = (body: string, related: Record<string, string> = {}) =>
  zipOf({
    'word/document.xml': xml('w:document', `<w:body>${body}</w:body>`),
    'word/_rels/document.xml.rels': relationships(Object.keys(related).map((type) => [type, `${type}.xml`])),
    ...Object.fromEntries(Object.entries(related).map(([type, content]) => [`word/${type}.xml`, content])),
  });

export const openDocumentOf = (kind: string, body: string, styles = '') =>
  zipOf({
    mimetype: `application/vnd.oasis.opendocument.${kind}`,
    'content.xml': xml(
      'office:document-content',
      `<office:automatic-styles>${styles}</office:automatic-styles><office:body><office:${kind}>${body}</office:${kind}></office:body>`,
    ),
  });
