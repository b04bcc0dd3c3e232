import { mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite from 'better-sqlite3';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';

const FIRST_SCHEMA = `
  CREATE TABLE chunks (
    hash BLOB NOT NULL UNIQUE,
    size INTEGER NOT NULL,
    data BLOB NOT NULL
  ) STRICT;
  CREATE TABLE pages (
    hash BLOB NOT NULL UNIQUE,
    entries INTEGER NOT NULL,
    files INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    omitted INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    size INTEGER NOT NULL,
    data BLOB NOT NULL
  ) STRICT;
  CREATE TABLE checkpoints (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    workspace TEXT NOT NULL,
    root TEXT NOT NULL,
    kind TEXT NOT NULL,
    label TEXT NOT NULL,
    author TEXT,
    created_at INTEGER NOT NULL,
    files INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    changed INTEGER NOT NULL,
    target TEXT,
    starts_burst INTEGER NOT NULL DEFAULT 0,
    before_mass_deletion INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX checkpoints_by_workspace ON checkpoints (workspace, position);
  CREATE TABLE last_scans (workspace TEXT PRIMARY KEY, root TEXT NOT NULL) STRICT;
  CREATE TABLE upkeep (dropped INTEGER NOT NULL, bytes_after_sweep INTEGER NOT NULL) STRICT;
  INSERT INTO upkeep VALUES (0, 0);
`;

/** An existing store is marked as due for a sweep, which measures each workspace's use. */
const USE_BY_WORKSPACE = `
  ALTER TABLE checkpoints ADD COLUMN deletion_place TEXT;
  ALTER TABLE upkeep DROP COLUMN bytes_after_sweep;
  CREATE TABLE usage (workspace TEXT PRIMARY KEY, bytes INTEGER NOT NULL, bytes_after_sweep INTEGER NOT NULL) STRICT;
  UPDATE upkeep SET dropped = 1000 WHERE EXISTS (SELECT 1 FROM chunks);
`;

/** An earlier checkpoint has no `home`, which says that it was not looked at. */
const HOME_AND_WHOLE = `
  ALTER TABLE checkpoints ADD COLUMN home_root TEXT;
  ALTER TABLE checkpoints ADD COLUMN whole_root TEXT;
  ALTER TABLE last_scans ADD COLUMN home_root TEXT;
`;

/** A store's format is the number of these that it has been through. */
const MIGRATIONS = [FIRST_SCHEMA, USE_BY_WORKSPACE, HOME_AND_WHOLE];
const FORMAT = MIGRATIONS.length;

export function openStoreFile(file: string): Sqlite.Database {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const database = new Sqlite(file);
  const format = database.pragma('user_version', { simple: true }) as number;
  if (format > FORMAT) {
    database.close();
    throw new BerthError('E_UNSUPPORTED', 'This history was written by a newer Berth. Upgrade Berth to use it.');
  }
  if (format === 0) database.pragma('auto_vacuum = INCREMENTAL');
  database.pragma('journal_mode = WAL');
  database.pragma('synchronous = NORMAL');
  database.pragma('cache_size = -4096');
  database.pragma(`journal_size_limit = ${8 * 2 ** 20}`);
  if (format < FORMAT)
    database.transaction(() => database.exec(MIGRATIONS.slice(format).join('')).pragma(`user_version = ${FORMAT}`))();
  return database;
}

/** Runs a transaction and syncs it to disk, which makes all earlier ones durable too. */
export function durably<Result>(database: Sqlite.Database, work: () => Result): Result {
  database.pragma('synchronous = FULL');
  try {
    return database.transaction(work)();
  } finally {
    database.pragma('synchronous = NORMAL');
  }
}

export function usedBytes(database: Sqlite.Database): number {
  const read = (name: string): number => database.pragma(name, { simple: true }) as number;
  return (read('page_count') - read('freelist_count')) * read('page_size');
}

export function removeStoreFile(file: string): void {
  for (const suffix of ['-wal', '-shm', '']) rmSync(file + suffix, { force: true });
}
