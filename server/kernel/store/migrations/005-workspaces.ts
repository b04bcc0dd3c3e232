export const workspaces = `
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
`;
