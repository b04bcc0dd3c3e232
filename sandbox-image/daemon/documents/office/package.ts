import { posix } from 'node:path';
import { unescape as unescapeUrl } from 'node:querystring';
import type { Element } from '@xmldom/xmldom';
import JSZip from 'jszip';
import { attribute, children, descendants, parseXml, serialize } from './xml.ts';

export interface Relationship {
  id: string;
  /** The last word of its type, such as `worksheet`. */
  type: string;
  part: string;
}

const keyOf = (part: string): string => part.replaceAll('\\', '/').replace(/^\//, '').toLowerCase();

/** The zip of an Office or OpenDocument file. Part names ignore case, and some programs write them with backslashes. */
export class Package {
  private readonly names: Map<string, string>;

  private constructor(private readonly zip: JSZip) {
    this.names = new Map(Object.keys(zip.files).map((name) => [keyOf(name), name]));
  }

  static async open(bytes: Buffer): Promise<Package> {
    return new Package(await JSZip.loadAsync(bytes));
  }

  has(part: string): boolean {
    return this.names.has(keyOf(part));
  }

  async text(part = ''): Promise<string | undefined> {
    const bytes = await this.zip.file(this.names.get(keyOf(part)) ?? '')?.async('nodebuffer');
    const encoding = { 255: 'utf-16le', 254: 'utf-16be' }[bytes?.[0] ?? 0] ?? 'utf-8';
    return bytes && new TextDecoder(encoding).decode(bytes);
  }

  async xml(part?: string): Promise<Element | undefined> {
    const text = await this.text(part);
    return text ? parseXml(text) : undefined;
  }

  async requiredXml(part: string): Promise<Element> {
    const root = await this.xml(part);
    if (!root) throw new Error(`it lacks ${part}`);
    return root;
  }

  /** The package's own relationships are those of the part `''`. */
  async relationships(part: string): Promise<Relationship[]> {
    const folder = posix.dirname(`/${part}`);
    const root = await this.xml(posix.join(folder, '_rels', `${posix.basename(part)}.rels`));
    return children(root, 'Relationship').map((each) => ({
      id: attribute(each, 'Id') ?? '',
      type: posix.basename(attribute(each, 'Type') ?? ''),
      part: posix.resolve(folder, unescapeUrl(attribute(each, 'Target') ?? '').replaceAll('\\', '/')).slice(1),
    }));
  }

  /** The part that holds the document itself. A package that names none may have it in the usual place. */
  async mainPart(): Promise<string | undefined> {
    const named = (await this.relationships('')).find(({ type }) => type === 'officeDocument')?.part;
    const usual = ['word/document.xml', 'ppt/presentation.xml', 'xl/workbook.xml', 'xl/workbook.bin'];
    return [named ?? '', ...usual].find((part) => this.has(part));
  }

  /** The media type that the package declares for its document. */
  async mediaType(): Promise<string | undefined> {
    const main = await this.mainPart();
    if (main) {
      const overrides = children(await this.xml('[Content_Types].xml'), 'Override');
      const override = overrides.find((each) => keyOf(attribute(each, 'PartName') ?? '') === keyOf(main));
      return attribute(override, 'ContentType');
    }
    const entries = descendants(await this.xml('META-INF/manifest.xml'), 'file-entry');
    const root = entries.find((each) => attribute(each, 'full-path') === '/');
    return (await this.text('mimetype')) ?? attribute(root, 'media-type');
  }

  /** Changes the copy in memory. */
  write(part: string, content: Element | string): void {
    const text = typeof content === 'string' ? content : serialize(content);
    this.zip.file(this.names.get(keyOf(part)) ?? part, text, { compression: 'STORE' });
  }

  /** Parts that were not written keep their compressed bytes. */
  bytes(): Promise<Buffer> {
    return this.zip.generateAsync({ type: 'nodebuffer', compression: 'DEFLATE' });
  }
}

/** The part that an element points to with `r:id`. */
export function targetOf(element: Element | undefined, relationships: Relationship[]): string | undefined {
  const pointer = Array.from(element?.attributes ?? []).find(({ localName, prefix }) => localName === 'id' && prefix);
  return relationships.find(({ id }) => id === pointer?.value)?.part;
}
