import type { Migration } from '../../kernel/store/migrations.ts';

export const previewsMigrations: Migration[] = [
  {
    version: 2,
    sql: `
    CREATE TABLE previews (
      id TEXT PRIMARY KEY,
      member_id TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
      caller_id TEXT NOT NULL,
      workspace_id TEXT NOT NULL,
      port INTEGER NOT NULL,
      origin TEXT NOT NULL,
      access TEXT NOT NULL,
      allow_unmanaged INTEGER NOT NULL,
      created_at INTEGER NOT NULL,
      expires_at INTEGER NOT NULL,
      stopped_at INTEGER
    ) STRICT;

    CREATE TABLE preview_keys (
      hash BLOB PRIMARY KEY,
      preview_id TEXT NOT NULL REFERENCES previews ON DELETE CASCADE,
      kind TEXT NOT NULL,
      visitor_id TEXT REFERENCES members ON DELETE CASCADE,
      expires_at INTEGER NOT NULL,
      used_at INTEGER
    ) STRICT;
    CREATE INDEX preview_keys_by_preview ON preview_keys (preview_id);
    `,
  },
];
