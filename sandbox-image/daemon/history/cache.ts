import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { type Entry, hashOf } from '../../protocol/history/tree.ts';

const HASH_LENGTH = 64;

/** An entry that the server was sent, with the signs by which it is known to be unchanged. */
export interface Scanned {
  entry: Entry;
  ino: number;
  mtime: number;
  /** -1 if it could change again with no new timestamp: it had only just changed, or was mapped for writing. */
  ctime: number;
  children?: Scanned[];
}

export interface LastScan {
  rules: string;
  root: Scanned;
}

/** A cache that is missing or damaged only makes the next scan read every file. */
export function loadLastScan(file: string): LastScan | undefined {
  try {
    const bytes = readFileSync(file);
    const json = bytes.subarray(HASH_LENGTH);
    return hashOf(json) === bytes.toString('latin1', 0, HASH_LENGTH) ? JSON.parse(json.toString('latin1')) : undefined;
  } catch {
    return undefined;
  }
}

export function saveLastScan(file: string, scan: LastScan): void {
  try {
    const json = Buffer.from(JSON.stringify(scan), 'latin1');
    writeFileSync(`${file}.new`, Buffer.concat([Buffer.from(hashOf(json)), json]));
    renameSync(`${file}.new`, file);
  } catch {
    // A full disk is no reason to go without checkpoints.
  }
}
