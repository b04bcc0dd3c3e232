import { randomUUID } from 'node:crypto';
import { extname } from 'node:path';
import { atMost, check, notFound } from './protocol.ts';

const MB = 2 ** 20;
/** A part of Notion's list. */
const TYPES: Record<string, string> = {
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.svg': 'image/svg+xml',
  '.pdf': 'application/pdf',
  '.txt': 'text/plain',
  '.csv': 'text/csv',
  '.json': 'application/json',
  '.xlsx': 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
  '.mp3': 'audio/mpeg',
  '.mp4': 'video/mp4',
};

export interface StoredFile {
  id: string;
  filename: string;
  contentType: string;
  parts: Buffer[];
  /** Set for an upload in parts. */
  expectedParts?: number;
  status: 'pending' | 'uploaded';
  /** Sends the download elsewhere. */
  redirect?: string;
}

export class Uploads {
  readonly files = new Map<string, StoredFile>();
  largestBytes = 5 * 2 ** 30;
  /** Raising it makes every address given so far expire. */
  signature = 1;

  constructor(private readonly origin: () => string) {}

  host(filename: string, content: string | Buffer, redirect?: string): StoredFile {
    const parts = [Buffer.from(content)];
    const file = { id: randomUUID(), filename, contentType: '', parts, status: 'uploaded' as const, redirect };
    this.files.set(file.id, file);
    return file;
  }

  signedUrl({ id, filename }: StoredFile) {
    return `${this.origin()}/storage/${id}/${encodeURIComponent(filename.replace(/^\.\.$/, '../'))}?signature=${this.signature}`;
  }

  create({ mode, filename, content_type, number_of_parts }: any) {
    atMost('body.filename', Buffer.byteLength(filename), 900);
    const type = TYPES[extname(filename).toLowerCase()];
    check(type, 'the provided `filename` has an extension that is not supported for the File Upload API');
    check(type === content_type, 'the provided `content_type` does not match the extension of `filename`');
    check((mode === 'multi_part') === number_of_parts > 0, 'body.number_of_parts goes with the mode `multi_part`');
    const file = Object.assign(this.host(filename, ''), { status: 'pending', parts: [], contentType: type });
    file.expectedParts = number_of_parts;
    return response(file);
  }

  async send(id: string, form: FormData) {
    const file = this.pending(id);
    const part = form.get('file') as File;
    const number = Number(form.get('part_number'));
    check(part.type === file.contentType, `the file's content type \`${part.type}\` is not \`${file.contentType}\``);
    check(part.size <= Math.min(20 * MB, this.largestBytes), 'the file is too large');
    if (file.expectedParts) {
      check(number >= 1 && number <= file.expectedParts, 'part_number is out of range');
      check(number === file.expectedParts || part.size >= 5 * MB, 'every part but the last must have 5 MB');
    } else check(!number, 'part_number should be not present');
    file.parts[(number || 1) - 1] = Buffer.from(await part.arrayBuffer());
    if (!file.expectedParts) file.status = 'uploaded';
    return response(file);
  }

  complete(id: string) {
    const file = this.pending(id);
    check(file.parts.filter(Boolean).length === file.expectedParts, 'not every part was sent');
    file.status = 'uploaded';
    return response(file);
  }

  attach(id: string, blockType: string) {
    const file = this.files.get(id);
    check(file?.status === 'uploaded', 'the file upload must have the status `uploaded`');
    check(blockType === 'file' || file.contentType.includes(blockType), `the file cannot be a ${blockType} block`);
    return file;
  }

  private pending(id: string) {
    const file = this.files.get(id);
    if (!file) throw notFound('file upload', id);
    check(file.status === 'pending', 'the file upload is not pending');
    return file;
  }
}

function response({ id, status, filename, contentType }: StoredFile) {
  return { object: 'file_upload', id, status, filename, content_type: contentType };
}
