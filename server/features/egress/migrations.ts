import type { Migration } from '../../kernel/store/migrations.ts';

export const egressMigrations: Migration[] = [
  {
    version: 7,
    sql: `
    -- A workspace_id of '*' stands for every workspace.
    CREATE TABLE network_rules (
      id TEXT PRIMARY KEY,
      workspace_id TEXT NOT NULL,
      host TEXT NOT NULL,
      is_private INTEGER NOT NULL,
      added_by TEXT NOT NULL,
      added_at INTEGER NOT NULL,
      UNIQUE (workspace_id, host)
    ) STRICT;

    CREATE TABLE refused_hosts (
      workspace_id TEXT NOT NULL,
      host TEXT NOT NULL,
      reason TEXT NOT NULL,
      count INTEGER NOT NULL,
      last_at INTEGER NOT NULL,
      PRIMARY KEY (workspace_id, host)
    ) STRICT;
    `,
  },
];
