import type { Migration } from '../../kernel/store/migrations.ts';

export const transferMigrations: Migration[] = [
  {
    version: 9,
    sql: `
    CREATE TABLE transfer_links (
      hash BLOB PRIMARY KEY,
      id TEXT NOT NULL UNIQUE,
      kind TEXT NOT NULL,
      workspace_id TEXT NOT NULL,
      caller_id TEXT NOT NULL,
      path TEXT NOT NULL,
      expires_at INTEGER NOT NULL
    ) STRICT;
    `,
  },
];
