import type { Migration } from '../../kernel/store/migrations.ts';

export const membersMigrations: Migration[] = [
  {
    version: 3,
    sql: `
    CREATE TABLE invitations (
      member_id TEXT PRIMARY KEY REFERENCES members ON DELETE CASCADE,
      hash BLOB NOT NULL UNIQUE,
      expires_at INTEGER NOT NULL
    ) STRICT;
    `,
  },
];
