import type { Migration } from '../../kernel/store/migrations.ts';

export const notionMigrations: Migration[] = [
  {
    version: 10,
    sql: `
    CREATE TABLE notion_connections (
      member_id TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
      name TEXT NOT NULL,
      sealed_token BLOB NOT NULL,
      root_page_id TEXT,
      workspace_name TEXT,
      PRIMARY KEY (member_id, name)
    ) STRICT;

    -- No key to the connection, since NOTION_TOKEN can be shared too and has no row.
    CREATE TABLE notion_shares (
      member_id TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
      name TEXT NOT NULL,
      shared_with TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
      PRIMARY KEY (member_id, name, shared_with)
    ) STRICT;
    `,
  },
];
