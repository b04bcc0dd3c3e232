import type { Migration } from '../../kernel/store/migrations.ts';

export const secretsMigrations: Migration[] = [
  {
    version: 6,
    sql: `
    -- A removed secret keeps its row, without a value: an agent may still hold its mask, and try to write it.
    CREATE TABLE secrets (
      name TEXT PRIMARY KEY COLLATE NOCASE,
      sealed BLOB,
      updated_by TEXT NOT NULL,
      updated_at INTEGER NOT NULL
    ) STRICT;

    CREATE TABLE secret_grants (
      name TEXT NOT NULL COLLATE NOCASE REFERENCES secrets ON UPDATE CASCADE,
      workspace_id TEXT NOT NULL,
      PRIMARY KEY (workspace_id, name)
    ) STRICT;
    `,
  },
  {
    version: 12,
    sql: `
    -- JSON for a brokered secret: where its value may go, and the seed of its placeholders. Null for a plain one.
    ALTER TABLE secrets ADD COLUMN brokering TEXT;
    `,
  },
];
