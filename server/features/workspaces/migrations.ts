import type { Migration } from '../../kernel/store/migrations.ts';

export const workspacesMigrations: Migration[] = [
  {
    version: 14,
    sql: `
    CREATE TABLE workspace_terms (
      workspace_id TEXT PRIMARY KEY REFERENCES workspaces ON DELETE CASCADE,
      renewed_at INTEGER NOT NULL,
      is_warned INTEGER NOT NULL,
      is_waiting INTEGER NOT NULL
    ) STRICT;
    `,
  },
];
