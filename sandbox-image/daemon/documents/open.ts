import { BerthError } from '../../protocol/errors.ts';
import type { PagedDocument } from './pages.ts';

const ZIP = Buffer.from('PK');
/** The container of Office's old formats, and of the new ones once they have a password. */
const COMPOUND_FILE = Buffer.from('d0cf11e0', 'hex');

const unsupported = (message: string): BerthError => new BerthError('E_UNSUPPORTED', message);

export const encrypted = (name: string): BerthError =>
  unsupported(`${name} is encrypted. Ask for a copy without a password, or decrypt it with a command.`);

/** The content decides, since people rename files. */
export async function openDocument(bytes: Buffer, name: string): Promise<PagedDocument> {
  const startsWith = (mark: Buffer): boolean => bytes.subarray(0, mark.length).equals(mark);
  if (bytes.length === 0) throw unsupported(`${name} is empty. Get a fresh copy of it.`);
  if (startsWith(COMPOUND_FILE)) {
    if (bytes.includes('EncryptedPackage', 0, 'utf16le')) throw encrypted(name);
    throw unsupported(`${name} is in an Office format from before 2007. Save it as DOCX or XLSX.`);
  }
  // A zip names its members in plain text.
  if (startsWith(ZIP) && bytes.includes('xl/workbook.xml')) return (await import('./xlsx.ts')).openWorkbook(bytes);
  if (startsWith(ZIP) && bytes.includes('word/document')) return (await import('./docx.ts')).openDocx(bytes);
  if (/\.ipynb$/i.test(name)) return (await import('./notebook.ts')).openNotebook(bytes, name);
  if (bytes.subarray(0, 1024).includes('%PDF-')) return (await import('./pdf.ts')).openPdf(bytes, name);
  if (/\.(pdf|docx|xlsx)$/i.test(name)) {
    throw unsupported(`${name} is broken, or not what its name says. read_bytes shows how it starts.`);
  }
  throw unsupported(`${name} is not a PDF, DOCX, XLSX or .ipynb file. read_text_file reads plain text.`);
}
