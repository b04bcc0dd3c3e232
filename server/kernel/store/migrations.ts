/**
 * One part of a numbered change to the database, owned by the kernel or a feature. A released migration never changes:
 * add one with a number above every owner's, since a lower one would not run on an existing database.
 */
export interface Migration {
  version: number;
  sql: string;
}

export const kernelMigrations: Migration[] = [
  {
    version: 1,
    sql: `
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

    CREATE TABLE members (
      id TEXT PRIMARY KEY,
      name TEXT NOT NULL UNIQUE COLLATE NOCASE,
      role TEXT NOT NULL,
      created_at INTEGER NOT NULL
    ) STRICT;
    INSERT INTO members VALUES ('owner', 'owner', 'owner', unixepoch() * 1000);

    CREATE TABLE tokens (
      id TEXT PRIMARY KEY,
      member_id TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
      name TEXT NOT NULL,
      kind TEXT NOT NULL,
      hash BLOB NOT NULL UNIQUE,
      scope TEXT NOT NULL,
      created_at INTEGER NOT NULL,
      expires_at INTEGER,
      revoked_at INTEGER
    ) STRICT;

    CREATE TABLE tasks (
      id TEXT PRIMARY KEY,
      caller_id TEXT NOT NULL,
      request_id TEXT,
      input_hash TEXT,
      tool TEXT NOT NULL,
      status TEXT NOT NULL,
      created_at INTEGER NOT NULL,
      result_bytes INTEGER NOT NULL DEFAULT 0,
      result TEXT,
      UNIQUE (caller_id, request_id)
    ) STRICT;
    CREATE INDEX tasks_by_age ON tasks (caller_id, created_at, result_bytes);
    `,
  },
  {
    version: 3,
    sql: `
    ALTER TABLE members ADD COLUMN email TEXT COLLATE NOCASE;
    ALTER TABLE members ADD COLUMN password_hash TEXT;
    ALTER TABLE members ADD COLUMN openid_identity TEXT;
    ALTER TABLE members ADD COLUMN signed_in_at INTEGER;
    CREATE UNIQUE INDEX members_by_email ON members (email);
    CREATE UNIQUE INDEX members_by_identity ON members (openid_identity);

    ALTER TABLE tokens ADD COLUMN used_at INTEGER;
    ALTER TABLE tokens ADD COLUMN redirect_host TEXT;
    ALTER TABLE tokens ADD COLUMN resource TEXT;
    ALTER TABLE tokens ADD COLUMN client_id TEXT;

    CREATE TABLE sessions (
      hash BLOB PRIMARY KEY,
      member_id TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
      expires_at INTEGER NOT NULL
    ) STRICT;
    `,
  },
  {
    version: 4,
    sql: `
    CREATE TABLE pauses (
      workspace_id TEXT PRIMARY KEY,
      member TEXT NOT NULL,
      reason TEXT,
      since TEXT NOT NULL
    ) STRICT;
    `,
  },
  {
    version: 5,
    sql: `
    CREATE TABLE workspaces (
      id TEXT PRIMARY KEY,
      name TEXT NOT NULL,
      state TEXT NOT NULL,
      creator_id TEXT REFERENCES members ON DELETE SET NULL,
      template TEXT,
      named_parent TEXT,
      settings TEXT NOT NULL,
      source TEXT,
      created_at INTEGER NOT NULL,
      expires_at INTEGER NOT NULL,
      deleted_at INTEGER
    ) STRICT;
    CREATE UNIQUE INDEX workspaces_by_name ON workspaces (name) WHERE state IN ('creating', 'ready');

    CREATE TABLE workspace_members (
      workspace_id TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
      member_id TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
      PRIMARY KEY (workspace_id, member_id)
    ) STRICT;

    -- Named workspaces have a row here too, and none above.
    CREATE TABLE workspace_disk_use (workspace_id TEXT PRIMARY KEY, bytes INTEGER NOT NULL) STRICT;
    `,
  },
  {
    version: 11,
    sql: `
    ALTER TABLE tokens ADD COLUMN workspace_ids TEXT;
    ALTER TABLE tasks ADD COLUMN workspace_id TEXT;
    `,
  },
  {
    version: 14,
    sql: `
    ALTER TABLE workspaces ADD COLUMN overrides TEXT NOT NULL DEFAULT '{}';
    ALTER TABLE workspaces ADD COLUMN setup_failure TEXT;

    ALTER TABLE tasks ADD COLUMN member_id TEXT;
    UPDATE tasks SET member_id = (SELECT member_id FROM tokens WHERE tokens.id = caller_id);

    CREATE TABLE events (
      seq INTEGER PRIMARY KEY,
      workspace_id TEXT NOT NULL,
      type TEXT NOT NULL,
      key TEXT NOT NULL,
      data BLOB NOT NULL,
      UNIQUE (key, workspace_id, type)
    ) STRICT;
    CREATE INDEX events_by_workspace ON events (workspace_id, type, seq);
    `,
  },
];

export function schemaVersionOf(migrations: Migration[]): number {
  return Math.max(...migrations.map(({ version }) => version));
}
