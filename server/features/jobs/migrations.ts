import type { Migration } from '../../kernel/store/migrations.ts';

export const jobsMigrations: Migration[] = [
  {
    version: 14,
    sql: `
    CREATE TABLE jobs (
      id TEXT PRIMARY KEY,
      workspace_id TEXT NOT NULL,
      name TEXT NOT NULL,
      member_id TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
      plan TEXT NOT NULL,
      next_at INTEGER,
      key_hash BLOB UNIQUE,
      sealed_key BLOB,
      UNIQUE (workspace_id, name)
    ) STRICT;

    CREATE TABLE job_runs (
      id TEXT PRIMARY KEY,
      job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
      status TEXT NOT NULL,
      record TEXT NOT NULL,
      log TEXT,
      input BLOB
    ) STRICT;
    CREATE INDEX job_runs_by_job ON job_runs (job_id, status);`,
  },
];
