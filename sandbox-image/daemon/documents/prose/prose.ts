import { readFileSync } from 'node:fs';
import { type Document, initSync, toDocument } from '@firecrawl/anydoc-wasm';
import { BerthError } from '../../../protocol/errors.ts';
import { ASSETS } from '../assets.ts';
import { TEXT_ONLY } from '../markers.ts';
import type { Package } from '../office/package.ts';
import { encrypted } from '../open.ts';
import { documentOf, type PagedDocument, paginate } from '../pages.ts';
import { markdownOf } from './markdown.ts';
import { prepareDocx } from './prepare-docx.ts';
import { prepareOpenDocument } from './prepare-open-document.ts';
import { preparePptx } from './prepare-pptx.ts';
import { slidePages } from './slides.ts';

type PackagedFormat = 'docx' | 'pptx' | 'odt' | 'odp';
type BinaryFormat = 'doc' | 'ppt' | 'rtf';

/**
 * anydoc reads the structure: styles, numbering, tables, notes and equations. What it would drop in silence is first
 * written into a copy of the document as plain text.
 */
export async function openPackagedProse(format: PackagedFormat, zip: Package, name: string): Promise<PagedDocument> {
  const prepare = { docx: prepareDocx, pptx: preparePptx, odt: prepareOpenDocument, odp: prepareOpenDocument }[format];
  const { slides } = await prepare(zip);
  if (slides === 0) return documentOf(format, ['[This presentation has no slides.]']);
  const markdown = markdownOf(convert(await zip.bytes(), format, name));
  return documentOf(format, slides ? slidePages(markdown, slides) : textPages(markdown));
}

export function openBinaryProse(format: BinaryFormat, bytes: Buffer, name: string): PagedDocument {
  return { ...documentOf(format, textPages(markdownOf(convert(bytes, format, name)))), caveat: TEXT_ONLY };
}

function textPages(markdown: string): string[] {
  return paginate(markdown.trim() || '[This document holds no text.]');
}

function convert(bytes: Buffer, format: PackagedFormat | BinaryFormat, name: string): Document {
  initSync({ module: readFileSync(new URL(ASSETS.anydoc.name, import.meta.url)) });
  try {
    return toDocument(bytes, format);
  } catch (error) {
    const { code, message } = error as { code?: string; message: string };
    if (code === 'encrypted') throw encrypted(name);
    if (code !== 'resourceLimit') throw error;
    throw new BerthError('E_TOO_LARGE', `${name} is too large to read (${message}). Use a command for it.`);
  }
}
