import { closeSync, existsSync, fstatSync, openSync, readdirSync, readSync } from 'node:fs';
import { join } from 'node:path';

const CHUNK_BYTES = 256 * 1024;

export function auditFolder(dataDir: string): string {
  return join(dataDir, 'audit');
}

/** A file is named for its first entry, so names sort by age and an entry's file is known without reading any. */
export function auditFile(folder: string, firstSeq: number): string {
  return join(folder, `${String(firstSeq).padStart(12, '0')}.jsonl`);
}

export function listAuditFiles(folder: string): { path: string; firstSeq: number }[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder)
    .filter((name) => /^\d{12}\.jsonl$/.test(name))
    .sort()
    .map((name) => ({ path: join(folder, name), firstSeq: Number.parseInt(name, 10) }));
}

/** A file's lines from last to first. The first one given is what follows the last newline: empty unless torn. */
export function* linesBackwards(path: string): Generator<Buffer> {
  const file = openSync(path, 'r');
  try {
    let position = fstatSync(file).size;
    let rest = Buffer.alloc(0);
    while (position > 0) {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, position));
      position -= chunk.length;
      readSync(file, chunk, 0, chunk.length, position);
      rest = Buffer.concat([chunk, rest]);
      for (let newline = rest.lastIndexOf(10); newline >= 0; newline = rest.lastIndexOf(10)) {
        yield rest.subarray(newline + 1);
        rest = rest.subarray(0, newline);
      }
    }
    yield rest;
  } finally {
    closeSync(file);
  }
}
