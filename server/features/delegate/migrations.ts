import type { Migration } from '../../kernel/store/migrations.ts';

export const delegateMigrations: Migration[] = [
  {
    version: 4,
    sql: `
    CREATE TABLE delegations (
      task_id TEXT PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
      workspace_id TEXT NOT NULL,
      session TEXT NOT NULL
    ) STRICT;
    `,
  },
];
