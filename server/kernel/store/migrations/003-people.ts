export const people = `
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

CREATE TABLE invitations (
  member_id TEXT PRIMARY KEY REFERENCES members ON DELETE CASCADE,
  hash BLOB NOT NULL UNIQUE,
  expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE sessions (
  hash BLOB PRIMARY KEY,
  member_id TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
  expires_at INTEGER NOT NULL
) STRICT;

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
`;
