import type { Migration } from '../../kernel/store/migrations.ts';

export const noticesMigrations: Migration[] = [
  {
    version: 14,
    sql: `
    CREATE TABLE notice_channels (
      member_id TEXT PRIMARY KEY REFERENCES members ON DELETE CASCADE,
      sealed BLOB NOT NULL
    ) STRICT;

    CREATE TABLE notices (
      id TEXT PRIMARY KEY,
      member_id TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
      kind TEXT NOT NULL,
      key TEXT,
      sealed BLOB NOT NULL,
      created_at INTEGER NOT NULL,
      status TEXT NOT NULL,
      lane TEXT NOT NULL,
      attempts INTEGER NOT NULL,
      due_at INTEGER NOT NULL,
      sent_to TEXT,
      problem TEXT,
      UNIQUE (member_id, key)
    ) STRICT;
    CREATE INDEX notices_by_member ON notices (member_id, created_at);
    CREATE INDEX notices_waiting ON notices (lane, due_at) WHERE status = 'queued';
    `,
  },
];
