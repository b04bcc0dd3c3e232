import type { Migration } from '../../kernel/store/migrations.ts';

export const gitMigrations: Migration[] = [
  {
    version: 13,
    sql: `
    CREATE TABLE git_connections (
      id TEXT PRIMARY KEY,
      member_id TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
      name TEXT NOT NULL,
      sealed_token BLOB NOT NULL,
      record TEXT NOT NULL,
      UNIQUE (member_id, name)
    ) STRICT;

    CREATE TABLE git_shares (
      connection_id TEXT NOT NULL REFERENCES git_connections ON DELETE CASCADE,
      member_id TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
      PRIMARY KEY (connection_id, member_id)
    ) STRICT;

    CREATE TABLE git_loans (
      connection_id TEXT NOT NULL REFERENCES git_connections ON DELETE CASCADE,
      workspace_id TEXT NOT NULL,
      PRIMARY KEY (connection_id, workspace_id)
    ) STRICT;

    CREATE TABLE git_push_rules (workspace_id TEXT PRIMARY KEY, rules TEXT NOT NULL) STRICT;

    CREATE TABLE git_branches (
      workspace_id TEXT NOT NULL,
      repository TEXT NOT NULL,
      branch TEXT NOT NULL,
      claim TEXT NOT NULL,
      PRIMARY KEY (workspace_id, repository, branch)
    ) STRICT;

    CREATE TABLE git_pull_requests (
      workspace_id TEXT NOT NULL,
      url TEXT NOT NULL,
      record TEXT NOT NULL,
      PRIMARY KEY (workspace_id, url)
    ) STRICT;
    `,
  },
];
