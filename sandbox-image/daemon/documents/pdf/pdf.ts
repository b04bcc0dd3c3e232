import { fileURLToPath } from 'node:url';
import type { PDFPageProxy } from 'pdfjs-dist';
import { ASSETS } from '../assets.ts';
import { marker } from '../markers.ts';
import { encrypted } from '../open.ts';
import type { PagedDocument } from '../pages.ts';
import { readAnnotations } from './annotations.ts';
import { readGraphics } from './graphics.ts';
import { getDocument } from './library.ts';
import { layOut, UNKNOWN_CHARACTER } from './text.ts';

export async function openPdf(bytes: Buffer, name: string): Promise<PagedDocument> {
  const pdf = await getDocument({
    data: new Uint8Array(bytes),
    cMapUrl: `${fileURLToPath(new URL(ASSETS.characterMaps.name, import.meta.url))}/`,
    fontExtraProperties: true,
    isEvalSupported: false,
    stopAtErrors: true,
    verbosity: 0,
  }).promise.catch((error) => {
    throw error.name === 'PasswordException' ? encrypted(name) : error;
  });
  const attachments: { filename: string }[] = Object.values((await pdf.getAttachments().catch(() => null)) ?? {});
  const { info } = await pdf.getMetadata().catch(() => ({ info: {} }));
  const caveats = [
    ...attachments.slice(0, 20).map(({ filename }) => marker('attached file, not read', filename.slice(0, 100))),
    ...((info as { IsXFAPresent?: boolean }).IsXFAPresent ? [marker('XFA form, whose values may be missing')] : []),
  ];
  return {
    format: 'pdf',
    totalPages: pdf.numPages,
    caveat: caveats.join('\n'),
    page: (number) =>
      pdf
        .getPage(number)
        .then(pageText)
        .catch((error) => `[This page is broken: ${String(error.message).slice(0, 200)}]`),
  };
}

async function pageText(page: PDFPageProxy): Promise<string> {
  const items = (await page.getTextContent()).items.filter((item) => 'str' in item);
  const graphics = await readGraphics(page);
  const annotations = await readAnnotations(page);
  page.cleanup();
  const hasText = items.some(({ str }) => str.trim());
  const text = layOut(
    items,
    { ...graphics, strokes: [...graphics.strokes, ...annotations.strokes] },
    hasText ? [...graphics.images, ...annotations.inserts] : annotations.inserts,
  );
  const notes = [
    !hasText && graphics.images.length > 0 && '[This page is a scan or a picture, and holds no text. It needs OCR.]',
    (graphics.hasDrawing || (!hasText && graphics.hasPaths)) && '[This page has drawings, which are not read.]',
    graphics.hasLostText && '[Some text on this page is in a font that cannot be read. It needs OCR.]',
    text.includes(UNKNOWN_CHARACTER) && `[${UNKNOWN_CHARACTER} is a character that its font does not identify.]`,
    // A PDF stores where letters stand, so their reading order is a guess.
    items.some(({ dir }) => dir === 'rtl') && '[Right-to-left text on this page may be in the wrong order.]',
    graphics.isPartial && '[Part of this page is broken, so something may be missing.]',
  ];
  return [text.trimEnd(), ...notes].filter(Boolean).join('\n') || '[This page is blank.]';
}
