import { setImmediate } from 'node:timers/promises';
import type Sqlite from 'better-sqlite3';
import type { Objects } from './objects.ts';

const BATCH = 200;

/**
 * Deletes the objects that no root refers to. Nothing else may use this store meanwhile, but it yields to other stores.
 */
export async function sweep(database: Sqlite.Database, objects: Objects, roots: string[]): Promise<void> {
  const pages = new Set(roots);
  const chunks = new Set<string>();
  let visited = 0;
  for (const page of pages) {
    for (const entry of objects.page(page)) {
      if (entry.type === 'file') for (const part of entry.parts) chunks.add(part);
      if (entry.type === 'folder') for (const part of entry.parts) pages.add(part);
    }
    if (++visited % BATCH === 0) await setImmediate();
  }
  await deleteUnused(database, 'pages', pages);
  await deleteUnused(database, 'chunks', chunks);
  while ((database.pragma('freelist_count', { simple: true }) as number) > 0) {
    database.exec('PRAGMA incremental_vacuum(2048)');
    await setImmediate();
  }
  database.pragma('wal_checkpoint(PASSIVE)');
}

/**
 * Deletes the newest first. A page is newer than all it refers to, so a crash here leaves no page with a dangling
 * reference.
 */
async function deleteUnused(database: Sqlite.Database, table: string, used: Set<string>): Promise<void> {
  const rows = database.prepare<[], [number, string]>(`SELECT rowid, lower(hex(hash)) FROM ${table}`).raw();
  const unused: number[] = [];
  for (const [rowid, hash] of rows.iterate()) if (!used.has(hash)) unused.push(rowid);
  unused.sort((a, b) => b - a);
  const remove = database.prepare(`DELETE FROM ${table} WHERE rowid IN (SELECT value FROM json_each(?))`);
  for (let start = 0; start < unused.length; start += BATCH) {
    remove.run(JSON.stringify(unused.slice(start, start + BATCH)));
    await setImmediate();
  }
}
