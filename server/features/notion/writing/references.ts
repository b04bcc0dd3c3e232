import { posix } from 'node:path';
import { unescape as unescapeUrl } from 'node:querystring';
import mime from 'mime';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { TransferEntry } from '../../../../sandbox-image/protocol/transfer.ts';
import { type Block, textOf, walk } from '../markdown/document.ts';
import type { WorkspaceFiles } from '../workspace-files.ts';
import type { Uploadable } from './uploads.ts';

const DATA_URL = /^data:(image\/[\w+.-]+);base64,/i;
const MAX_FILES = 500;

/** A file to upload, and the blocks that will show it. */
export interface Reference {
  file: Uploadable;
  blocks: Block[];
}

/** The folder that a Markdown file's relative paths start from. */
export interface Place {
  files: WorkspaceFiles;
  folder: string;
}

export function uploadableOf(files: WorkspaceFiles, entry: TransferEntry): Uploadable {
  return {
    name: posix.basename(entry.path),
    size: entry.size,
    read: (start, length) => files.readBytes(entry, start, length),
  };
}

/** Images that are embedded or, given a place, in the workspace; and files linked from a paragraph of their own. */
export async function findReferences(blocks: Block[], place?: Place): Promise<Reference[]> {
  const references = new Map<string, Reference>();
  for (const [block] of walk(blocks)) {
    const address = block.type === 'image' ? block.source : soleLink(block);
    if (!address) continue;
    const file = references.get(address)?.file ?? embedded(address) ?? (place && (await local(block, address, place)));
    if (!file) continue;
    if (block.type !== 'image') {
      const caption = textOf(block.spans);
      Object.assign(block, { type: 'file', spans: caption === file.name ? [] : [{ text: caption }] });
    }
    if (!references.has(address)) references.set(address, { file, blocks: [] });
    references.get(address)?.blocks.push(block);
    if (references.size > MAX_FILES)
      throw new BerthError('E_TOO_LARGE', `The Markdown refers to over ${MAX_FILES} files. Publish it in parts.`);
  }
  return [...references.values()];
}

function soleLink({ type, spans }: Block): string | undefined {
  const link = spans[0]?.link;
  return type === 'paragraph' && spans.every((span) => span.link === link) ? link : undefined;
}

function embedded(address: string): Uploadable | undefined {
  const [head, type = ''] = DATA_URL.exec(address) ?? [];
  if (!head) return undefined;
  const bytes = Buffer.from(unescapeUrl(address.slice(head.length)), 'base64');
  return {
    name: `image.${mime.getExtension(type) ?? 'png'}`,
    size: bytes.length,
    read: async (start, length) => bytes.subarray(start, start + length),
  };
}

async function local(block: Block, address: string, { files, folder }: Place): Promise<Uploadable | undefined> {
  const relative = address.replace(/^file:\/\//i, '');
  if (/^([a-z][a-z\d+.-]*:|\/\/|#)/i.test(relative)) return undefined;
  const typed = unescapeUrl(relative.replace(/[?#].*/s, '')).replaceAll('\\', '/');
  const path = posix.isAbsolute(typed) ? typed : posix.join(folder, typed);
  const isImage = block.type === 'image';
  try {
    const entry = await files.describe(path);
    if (entry.kind === 'file') return uploadableOf(files, entry);
    throw new BerthError('E_NOT_FOUND', `There is no file ${entry.path}. Paths start from the Markdown file's folder.`);
  } catch (error) {
    if (!(error instanceof BerthError)) throw error;
    // A link to anything but a readable file stays a link, and is not an error.
    if (!isImage && error.code !== 'E_WORKSPACE_UNAVAILABLE') return undefined;
    throw new BerthError(error.code, `The image on line ${block.line}: ${error.message} Nothing was written.`);
  }
}
