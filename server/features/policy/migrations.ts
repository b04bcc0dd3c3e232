import type { Migration } from '../../kernel/store/migrations.ts';

/** A `workspace_id` of '' stands for the server as a whole. */
export const policyMigrations: Migration[] = [
  {
    version: 4,
    sql: `
    CREATE TABLE policies (workspace_id TEXT PRIMARY KEY, document TEXT NOT NULL) STRICT;

    CREATE TABLE approvals (
      id TEXT PRIMARY KEY,
      workspace_id TEXT NOT NULL,
      member_id TEXT NOT NULL,
      record TEXT NOT NULL
    ) STRICT;

    CREATE TABLE allowances (
      id TEXT PRIMARY KEY,
      workspace_id TEXT NOT NULL,
      member_id TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
      fingerprint TEXT NOT NULL UNIQUE,
      record TEXT NOT NULL
    ) STRICT;
    `,
  },
];
