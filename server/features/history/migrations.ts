import type { Migration } from '../../kernel/store/migrations.ts';

/** A fork's history is in its source's store. Any other workspace has a store named after itself, and no row. */
export const historyMigrations: Migration[] = [
  {
    version: 8,
    sql: `
      CREATE TABLE history_stores (
        workspace_id TEXT PRIMARY KEY,
        store TEXT NOT NULL
      ) STRICT;
    `,
  },
];
