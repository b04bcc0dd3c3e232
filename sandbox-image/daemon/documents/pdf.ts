import { getDocumentProxy, getResolvedPDFJS } from 'unpdf';
import { encrypted } from './open.ts';
import type { PagedDocument } from './pages.ts';

export async function openPdf(bytes: Buffer, name: string): Promise<PagedDocument> {
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0, stopAtErrors: true }).catch((error) => {
    throw error.name === 'PasswordException' ? encrypted(name) : error;
  });
  const { OPS } = await getResolvedPDFJS();
  const paintsImage: number[] = [OPS.paintImageXObject, OPS.paintInlineImageXObject, OPS.paintImageMaskXObject];

  async function textOf(number: number): Promise<string> {
    const page = await pdf.getPage(number);
    const { items } = await page.getTextContent();
    const text = items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('');
    if (text.trim()) return text;
    const { fnArray: operations } = await page.getOperatorList();
    if (operations.length === 0) return '[This page is blank.]';
    return operations.some((operation) => paintsImage.includes(operation))
      ? '[This page is a scan or a picture, and holds no text. It needs OCR.]'
      : '[This page holds no text that can be extracted: it is drawn, or scanned.]';
  }

  return {
    format: 'pdf',
    totalPages: pdf.numPages,
    page: (number) => textOf(number).catch((error) => `[This page is broken: ${String(error.message).slice(0, 200)}]`),
  };
}
