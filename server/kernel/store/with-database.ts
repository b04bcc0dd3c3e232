import Sqlite from 'better-sqlite3';
import type { Database } from './database.ts';

/** Opens an existing database for one use, without migrating it. */
export function withDatabase<Result>(file: string, use: (database: Database) => Result): Result {
  const database = new Sqlite(file, { fileMustExist: true });
  try {
    return use(database);
  } finally {
    database.close();
  }
}
