import { isUtf8 } from 'node:buffer';
import mime from 'mime';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { Notion } from '../api/client.ts';
import { NotionFailure } from '../api/failures.ts';
import type { MediaType, Upload } from '../markdown/document.ts';

const MB = 2 ** 20;
const LARGEST_SINGLE_PART = 20 * MB;
const PART_BYTES = 10 * MB;
const SNIFFED_BYTES = 8192;
const SHOWN_IMAGES = /^image\/(gif|heic|jpeg|png|svg\+xml|tiff|webp|vnd\.microsoft\.icon)$/;

export interface Uploadable {
  name: string;
  size: number;
  read(start: number, length: number): Promise<Buffer<ArrayBuffer>>;
}

/** Refuses files that Notion would refuse, before any time is spent on uploading. */
export async function requireUploadable(notion: Notion, files: Uploadable[]): Promise<void> {
  if (files.length === 0) return;
  const user = await notion.users.me({});
  const largest = (user.type === 'bot' && user.bot.workspace_limits?.max_file_upload_size_in_bytes) || Infinity;
  for (const { name, size } of files) {
    if (size === 0) throw new BerthError('E_INVALID_ARGUMENT', `${name} is empty. Nothing was written.`);
    if (size <= largest) continue;
    throw new BerthError(
      'E_TOO_LARGE',
      `${name} has ${(size / MB).toFixed(1)} MB, and this Notion workspace's plan takes ${largest / MB} MB a file. Nothing was written. Make it smaller, or link to it with share_file.`,
    );
  }
}

export async function upload(notion: Notion, file: Uploadable, notes: string[]): Promise<Upload> {
  const { name, size } = file;
  const partBytes = size > LARGEST_SINGLE_PART ? PART_BYTES : size;
  const parts = Math.ceil(size / partBytes);
  const { id, filename, contentType } = await begin(notion, file, parts);
  if (filename !== name) notes.push(`Notion takes no file like ${name}, so it went as ${filename}.`);
  for (let part = 0; part < parts; part++) {
    notion.watcher.progress(`Uploading ${name}${parts > 1 ? `, part ${part + 1} of ${parts}` : ''}.`);
    const bytes = await file.read(part * partBytes, Math.min(partBytes, size - part * partBytes));
    await notion.fileUploads.send({
      file_upload_id: id,
      file: { filename, data: new Blob([bytes], { type: contentType }) },
      part_number: parts > 1 ? String(part + 1) : undefined,
    });
  }
  if (parts > 1) await notion.fileUploads.complete({ file_upload_id: id });
  return { id, name: filename, type: blockTypeOf(contentType) };
}

/** Starts an upload. Notion is asked whether it takes the type, because its list changes. Any text can go as `.txt`. */
async function begin(
  notion: Notion,
  file: Uploadable,
  parts: number,
): Promise<{ id: string; filename: string; contentType: string }> {
  const head = await file.read(0, Math.min(file.size, SNIFFED_BYTES));
  const isText =
    !head.includes(0) && [0, 1, 2, 3].some((cut) => isUtf8(head.subarray(0, Math.max(1, head.length - cut))));
  const known = mime.getType(file.name);
  // A text file's type is not taken from `.ts`, which is also the extension of a video format.
  const isTrusted = known && !(isText && known === 'video/mp2t');
  const attempts = [
    ...(isTrusted ? [{ filename: file.name, contentType: known }] : []),
    ...(isText ? [{ filename: `${file.name}.txt`, contentType: 'text/plain' }] : []),
    ...(isTrusted || isText ? [] : [{ filename: file.name, contentType: 'application/octet-stream' }]),
  ];
  let refusal = '';
  for (const { filename, contentType } of attempts) {
    try {
      const mode = parts > 1 ? ({ mode: 'multi_part', number_of_parts: parts } as const) : {};
      const { id } = await notion.fileUploads.create({ ...mode, filename, content_type: contentType });
      return { id, filename, contentType };
    } catch (error) {
      if (!(error instanceof NotionFailure && error.code === 'E_INVALID_ARGUMENT')) throw error;
      refusal = error.message;
    }
  }
  throw new BerthError(
    'E_UNSUPPORTED',
    `${file.name}: ${refusal} Convert it, pack it as .zip, or link to it with share_file.`,
  );
}

function blockTypeOf(contentType: string): MediaType {
  if (SHOWN_IMAGES.test(contentType)) return 'image';
  if (contentType === 'application/pdf') return 'pdf';
  return (['video', 'audio'] as const).find((kind) => contentType.startsWith(`${kind}/`)) ?? 'file';
}
