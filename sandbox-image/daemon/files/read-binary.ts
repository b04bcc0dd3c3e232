import { BerthError } from '../../protocol/errors.ts';
import { DOCUMENT_NAME } from '../documents/names.ts';
import type { Request } from '../handlers.ts';
import { scaleImage } from '../images/scale.ts';
import { loadFile, withRegularFile } from './regular-file.ts';
import type { FileInput, FileOutput, FileServices } from './services.ts';

export function readBytes(
  { paths }: FileServices,
  { path: typed, offset, length }: FileInput<'files.readBytes'>,
): Promise<FileOutput<'files.readBytes'>> {
  const path = paths.resolve(typed);
  return withRegularFile(path, paths.display(path), async (file) => {
    const bytes = await file.read(offset, length);
    return {
      path: file.name,
      base64: bytes.toString('base64'),
      offset,
      bytesRead: bytes.length,
      size: file.stats.size,
    };
  });
}

export async function readImage(
  { paths, bundleDir }: FileServices,
  input: FileInput<'files.readImage'>,
  { signal }: Request,
): Promise<FileOutput<'files.readImage'>> {
  const path = paths.resolve(input.path);
  const name = paths.display(path);
  if (DOCUMENT_NAME.test(name) || /\.ipynb$/i.test(name)) {
    throw new BerthError('E_UNSUPPORTED', `${name} is a document, not an image. read_document gives its text.`);
  }
  const { bytes } = await loadFile(path, name);
  return { ...(await scaleImage(bytes, { bundleDir, name, signal })), path: name, size: bytes.length };
}
