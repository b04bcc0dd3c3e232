import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type Sqlite from 'better-sqlite3';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { malformed } from '../../../../sandbox-image/protocol/history/frames.ts';
import {
  CHUNK_BYTES,
  type Entry,
  type FolderEntry,
  hashOf,
  MAX_DEPTH,
  MAX_ENTRIES,
} from '../../../../sandbox-image/protocol/history/tree.ts';
import { parsePage } from './page.ts';

/** The totals of a page, including everything under it. */
export interface Totals {
  entries: number;
  files: number;
  bytes: number;
  omitted: number;
  depth: number;
}

interface Packed {
  size: number;
  data: Buffer;
}

/** The workspace did not send an object, because it wrongly took it to be stored already. */
export class MissingObject extends Error {}

const SAMPLE_BYTES = 8192;

/** Chunks and pages by hash. A page is stored only if everything that it refers to is stored. */
export class Objects {
  private readonly statements;

  constructor(database: Sqlite.Database) {
    this.statements = {
      chunkSize: database.prepare<[string], number>('SELECT size FROM chunks WHERE hash = unhex(?)').pluck(),
      chunk: database.prepare<[string], Packed>('SELECT size, data FROM chunks WHERE hash = unhex(?)'),
      page: database.prepare<[string], Packed>('SELECT size, data FROM pages WHERE hash = unhex(?)'),
      totals: database.prepare<[string], Totals>(
        'SELECT entries, files, bytes, omitted, depth FROM pages WHERE hash = unhex(?)',
      ),
      addChunk: database.prepare('INSERT INTO chunks VALUES (unhex(?), ?, ?)'),
      addPage: database.prepare(
        'INSERT INTO pages VALUES (unhex(:hash), :entries, :files, :bytes, :omitted, :depth, :size, :data)',
      ),
    };
  }

  addChunk(body: Buffer): void {
    if (body.length === 0 || body.length > CHUNK_BYTES) throw malformed('a chunk of the wrong size');
    const hash = hashOf(body);
    if (this.statements.chunkSize.get(hash) === undefined) this.statements.addChunk.run(hash, body.length, pack(body));
  }

  addPage(body: Buffer): void {
    const hash = hashOf(body);
    if (this.statements.totals.get(hash)) return;
    const totals: Totals = { entries: 0, files: 0, bytes: 0, omitted: 0, depth: 0 };
    for (const entry of parsePage(body)) this.count(entry, totals);
    // A tree's size is limited, because pages can refer to one page many times, so a few bytes can describe a huge
    // tree.
    if (totals.entries > MAX_ENTRIES || totals.depth > MAX_DEPTH + 1) {
      throw new BerthError(
        'E_TOO_LARGE',
        `A checkpoint holds at most ${MAX_ENTRIES} entries. Remove some, or name their folder in BERTH_HISTORY_SKIP.`,
      );
    }
    this.statements.addPage.run({ hash, ...totals, size: body.length, data: pack(body) });
  }

  totals(page: string): Totals {
    const totals = this.statements.totals.get(page);
    if (!totals) throw new MissingObject();
    return totals;
  }

  chunk(hash: string): Buffer {
    return unpack(hash, this.statements.chunk.get(hash));
  }

  page(hash: string): Entry[] {
    return JSON.parse(unpack(hash, this.statements.page.get(hash)).toString('latin1'));
  }

  /** The entry for the workspace's top folder. */
  top(root: string): FolderEntry {
    const [entry] = this.page(root);
    if (entry?.type !== 'folder') throw malformed('a tree with no folder at its top');
    return entry;
  }

  private count(entry: Entry, totals: Totals): void {
    totals.entries++;
    if (entry.type === 'omitted') totals.omitted++;
    else if (entry.type !== 'folder') totals.files++;
    if (entry.type === 'file') {
      const size = entry.parts.reduce((sum, part) => sum + (this.statements.chunkSize.get(part) ?? Number.NaN), 0);
      if (Number.isNaN(size)) throw new MissingObject();
      if (size !== entry.size) throw malformed('a file of another size than its content');
      totals.bytes += size;
    } else if (entry.type === 'folder') {
      for (const part of entry.parts) {
        const inner = this.totals(part);
        for (const key of ['entries', 'files', 'bytes', 'omitted'] as const) totals[key] += inner[key];
        totals.depth = Math.max(totals.depth, inner.depth + 1);
      }
    }
  }
}

/** Deflates the body if that makes it smaller. A sample is tried first, to skip data that is already compressed. */
function pack(body: Buffer): Buffer {
  const deflate = (bytes: Buffer): Buffer => deflateRawSync(bytes, { level: 1, chunkSize: bytes.length });
  if (body.length < 256) return body;
  if (body.length > 4 * SAMPLE_BYTES && deflate(body.subarray(-SAMPLE_BYTES)).length > 0.95 * SAMPLE_BYTES) return body;
  const deflated = deflate(body);
  return deflated.length < body.length ? deflated : body;
}

function unpack(hash: string, row: Packed | undefined): Buffer {
  try {
    const body = row && (row.data.length < row.size ? inflateRawSync(row.data, { chunkSize: row.size + 1 }) : row.data);
    if (body && hashOf(body) === hash) return body;
  } catch {
    // An object that cannot be unpacked is treated as damaged, like one with the wrong hash.
  }
  throw new BerthError('E_INTERNAL', "The server's copy of this checkpoint is damaged. Try another, or a backup.");
}
