import type { Migration } from '../../kernel/store/migrations.ts';

export const oauthMigrations: Migration[] = [
  {
    version: 3,
    sql: `
    CREATE TABLE oauth_records (
      model TEXT NOT NULL,
      hash BLOB NOT NULL,
      grant_id TEXT REFERENCES tokens ON DELETE CASCADE,
      payload BLOB NOT NULL,
      expires_at INTEGER,
      consumed_at INTEGER,
      PRIMARY KEY (model, hash)
    ) STRICT;
    CREATE INDEX oauth_records_by_grant ON oauth_records (grant_id);
    CREATE INDEX oauth_records_by_expiry ON oauth_records (expires_at);
    `,
  },
];
