import { readFileSync } from 'node:fs';
import { listFolder } from '../processes/tree.ts';

const FILE_MAPPING = /^\S+ (\S{4}) \S+ \S+ (\d+) +(\/.*)$/gm;

export interface Mapping {
  /** One character for each byte. */
  path: string;
  ino: number;
  /** Whether writing to the memory changes the file. */
  writesThrough: boolean;
}

/** The files that a process has in its memory. None, if it has ended or is another user's. */
export function mappingsOf(pid: number): Mapping[] {
  try {
    return Array.from(readFileSync(`/proc/${pid}/maps`, 'latin1').matchAll(FILE_MAPPING), (row) => {
      const [, access = '', ino, path = ''] = row;
      return { path, ino: Number(ino), writesThrough: access[1] === 'w' && access[3] === 's' };
    });
  } catch {
    return [];
  }
}

/** The inodes of files that can change with no new timestamp: only a page's first write through `mmap` sets one. */
export function inodesMappedForWriting(): Set<number> {
  const mappings = listFolder('/proc').map(Number).filter(Boolean).flatMap(mappingsOf);
  return new Set(mappings.filter(({ writesThrough }) => writesThrough).map(({ ino }) => ino));
}
