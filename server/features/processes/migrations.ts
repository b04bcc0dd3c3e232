import type { Migration } from '../../kernel/store/migrations.ts';

/** A definition is sealed, because its command and variables may hold a password. */
export const processesMigrations: Migration[] = [
  {
    version: 14,
    sql: `
      CREATE TABLE kept_processes (
        position INTEGER PRIMARY KEY AUTOINCREMENT,
        workspace_id TEXT NOT NULL,
        id TEXT NOT NULL,
        sealed BLOB NOT NULL,
        UNIQUE (workspace_id, id)
      ) STRICT;
      CREATE TABLE workspaces_serving (workspace_id TEXT PRIMARY KEY) STRICT;
      CREATE TABLE failing_services (
        workspace_id TEXT NOT NULL,
        id TEXT NOT NULL,
        label TEXT NOT NULL,
        PRIMARY KEY (workspace_id, id)
      ) STRICT;
    `,
  },
];
