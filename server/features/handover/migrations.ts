import type { Migration } from '../../kernel/store/migrations.ts';

export const handoverMigrations: Migration[] = [
  {
    version: 14,
    sql: `
    CREATE TABLE workspace_notes (
      workspace_id TEXT PRIMARY KEY,
      description TEXT NOT NULL,
      notes TEXT NOT NULL,
      notes_by TEXT,
      notes_at TEXT,
      revision INTEGER NOT NULL
    ) STRICT;
    `,
  },
];
