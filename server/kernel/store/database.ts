import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { OperatorError } from '../../lib/operator-error.ts';
import { MIGRATIONS } from './migrations/index.ts';

export type Database = Sqlite.Database;
export type Statement<Parameters extends unknown[], Row = unknown> = Sqlite.Statement<Parameters, Row>;

export const DATABASE_FILE = 'berth.db';

export function openDatabase(dataDir: string): Database {
  const database = new Sqlite(join(dataDir, DATABASE_FILE));
  database.pragma('journal_mode = WAL');
  database.pragma('synchronous = FULL');
  database.pragma('foreign_keys = ON');
  migrate(database);
  return database;
}

function migrate(database: Database): void {
  const applied = database.pragma('user_version', { simple: true }) as number;
  if (applied > MIGRATIONS.length) {
    throw new OperatorError(
      'The data folder was written by a newer Berth. Upgrade Berth, or restore a backup made with this version.',
    );
  }
  if (applied === MIGRATIONS.length) return;
  database.transaction(() => {
    for (const migration of MIGRATIONS.slice(applied)) database.exec(migration);
    database.pragma(`user_version = ${MIGRATIONS.length}`);
  })();
}
