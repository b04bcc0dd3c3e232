export const core = `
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
`;
