import { createHash } from 'node:crypto';

/** A file is stored in chunks of this size, and a folder in pages of entries. Each is named by its SHA-256. */
export const CHUNK_BYTES = 512 * 1024;
export const MAX_PAGE_ENTRIES = 1024;
export const MAX_DEPTH = 200;
export const MAX_ENTRIES = 2_000_000;

export const OMISSIONS = ['cache', 'large', 'special', 'unreadable', 'deep'] as const;
export type Omission = (typeof OMISSIONS)[number];

/** Names and link targets hold one character for each byte, since a file system's names need not be UTF-8. */
export type FileEntry = { name: string; type: 'file'; mode: number; size: number; parts: string[] };
export type FolderEntry = { name: string; type: 'folder'; mode: number; parts: string[] };
export type LinkEntry = { name: string; type: 'link'; target: string };
type OmittedEntry = { name: string; type: 'omitted'; reason: Omission };
export type Entry = FileEntry | FolderEntry | LinkEntry | OmittedEntry;

export function hashOf(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex');
}

export function sameParts(a: string[], b: string[]): boolean {
  return a.length === b.length && a.every((hash, index) => hash === b[index]);
}

export function toByteString(text: string): string {
  return Buffer.from(text).toString('latin1');
}

export function fromByteString(bytes: string): string {
  return Buffer.from(bytes, 'latin1').toString();
}

export function childPath(folder: string, name: string): string {
  return folder === '' ? name : `${folder}/${name}`;
}
