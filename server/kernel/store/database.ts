import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { OperatorError } from '../../lib/operator-error.ts';
import { DATABASE_FILE } from './database-file.ts';
import { type Migration, schemaVersionOf } from './migrations.ts';

export type Database = Sqlite.Database;
export type Statement<Parameters extends unknown[], Row = unknown> = Sqlite.Statement<Parameters, Row>;

export { DATABASE_FILE };

export function openDatabase(dataDir: string, migrations: Migration[]): Database {
  const database = new Sqlite(join(dataDir, DATABASE_FILE));
  database.pragma('journal_mode = WAL');
  database.pragma('synchronous = FULL');
  database.pragma('foreign_keys = ON');
  migrate(database, migrations);
  return database;
}

/** Migrations with the same version run in the order given. */
export function migrate(database: Database, migrations: Migration[]): void {
  const latest = schemaVersionOf(migrations);
  const applied = database.pragma('user_version', { simple: true }) as number;
  if (applied > latest) {
    throw new OperatorError(
      'The data folder was written by a newer Berth. Upgrade Berth, or restore a backup made with this version.',
    );
  }
  if (applied === latest) return;
  database.transaction(() => {
    for (const { version, sql } of migrations.toSorted((a, b) => a.version - b.version))
      if (version > applied) database.exec(sql);
    database.pragma(`user_version = ${latest}`);
  })();
}
