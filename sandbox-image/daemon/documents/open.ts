import { BerthError } from '../../protocol/errors.ts';
import { DOCUMENT_NAME } from './names.ts';
import type { Package } from './office/package.ts';
import type { PagedDocument } from './pages.ts';

const ZIP = /^PK/;
/** The container of Office's old formats, and of the new ones once they have a password. */
const COMPOUND_FILE = Buffer.from('d0cf11e0', 'hex');
/** The first record of a workbook from before Excel 5, which has no container. */
const BARE_WORKBOOK = /^090[0248][01].00/;

/** By media type, or by the main part's name where the package declares no type for it. */
const PACKAGES = [
  ['odt', /opendocument\.text/],
  ['odp', /opendocument\.presentation/],
  ['ods', /opendocument\.spreadsheet/],
  ['docx', /wordprocessingml|ms-word|^word\//i],
  ['pptx', /presentationml|ms-powerpoint|^ppt\//i],
  ['xlsb', /ms-excel.*binary|^xl\/.*\.bin$/i],
  ['xlsx', /spreadsheetml|ms-excel|^xl\//i],
] as const;

const unsupported = (message: string): BerthError => new BerthError('E_UNSUPPORTED', message);

export const encrypted = (name: string): BerthError =>
  unsupported(`${name} is encrypted. Ask for a copy without a password, or decrypt it with a command.`);

/** The content decides, since people rename files. Each reader is loaded only for its own format. */
export async function openDocument(bytes: Buffer, name: string): Promise<PagedDocument> {
  if (bytes.length === 0) throw unsupported(`${name} is empty. Get a fresh copy of it.`);
  const document = await openByContent(bytes, name);
  if (document) return document;
  if (DOCUMENT_NAME.test(name)) {
    throw unsupported(`${name} is broken, or not what its name says. read_bytes shows how it starts.`);
  }
  throw unsupported(`${name} is not a PDF, Office, OpenDocument or .ipynb file. read_text_file reads plain text.`);
}

async function openByContent(bytes: Buffer, name: string): Promise<PagedDocument | undefined> {
  const head = bytes.toString('latin1', 0, 1024);
  if (bytes.subarray(0, 4).equals(COMPOUND_FILE)) return openCompoundFile(bytes, name);
  if (ZIP.test(head)) return openPackage(await (await import('./office/package.ts')).Package.open(bytes), bytes, name);
  if (head.startsWith('{\\rtf')) return (await import('./prose/prose.ts')).openBinaryProse('rtf', bytes, name);
  if (BARE_WORKBOOK.test(bytes.toString('hex', 0, 4)))
    return (await import('./sheets/binary-excel.ts')).openBinaryExcel('xls', bytes, name);
  if (/\.ipynb$/i.test(name)) return (await import('./notebook.ts')).openNotebook(bytes, name);
  return head.includes('%PDF-') ? (await import('./pdf/pdf.ts')).openPdf(bytes, name) : undefined;
}

async function openPackage(zip: Package, bytes: Buffer, name: string): Promise<PagedDocument | undefined> {
  const formatOf = (text = ''): (typeof PACKAGES)[number][0] | undefined =>
    PACKAGES.find(([, pattern]) => pattern.test(text))?.[0];
  const format = formatOf(await zip.mediaType()) ?? formatOf(await zip.mainPart());
  if (!format) return undefined;
  if (/<(\w+:)?encryption-data\b/.test((await zip.text('META-INF/manifest.xml')) ?? '')) throw encrypted(name);
  if (format === 'ods') return (await import('./sheets/ods.ts')).openOds(zip, name);
  if (format === 'xlsx') return (await import('./sheets/xlsx.ts')).openXlsx(zip);
  if (format === 'xlsb') return (await import('./sheets/binary-excel.ts')).openBinaryExcel(format, bytes, name);
  return (await import('./prose/prose.ts')).openPackagedProse(format, zip, name);
}

/** Only the streams at the top count: deeper ones belong to embedded documents. */
async function openCompoundFile(bytes: Buffer, name: string): Promise<PagedDocument | undefined> {
  const paths: string[] = (await import('cfb')).default.read(bytes, { type: 'buffer' }).FullPaths;
  const has = (stream: string): boolean => paths.some((path) => path.replace(/^[^/]*\//, '').toLowerCase() === stream);
  if (has('encryptedpackage')) throw encrypted(name);
  if (has('workbook') || has('book'))
    return (await import('./sheets/binary-excel.ts')).openBinaryExcel('xls', bytes, name);
  const format = has('worddocument') ? 'doc' : has('powerpoint document') ? 'ppt' : undefined;
  return format && (await import('./prose/prose.ts')).openBinaryProse(format, bytes, name);
}
