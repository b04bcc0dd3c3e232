import type { Migration } from '../../kernel/store/migrations.ts';

export const templatesMigrations: Migration[] = [
  {
    version: 14,
    sql: `
    CREATE TABLE saved_templates (name TEXT PRIMARY KEY, definition TEXT NOT NULL) STRICT;

    CREATE TABLE template_builds (
      id INTEGER PRIMARY KEY AUTOINCREMENT,
      template TEXT NOT NULL,
      -- The spare that holds its files, for as long as they are kept.
      workspace_id TEXT REFERENCES workspaces ON DELETE SET NULL,
      record TEXT NOT NULL,
      output TEXT NOT NULL DEFAULT ''
    ) STRICT;
    CREATE INDEX template_builds_by_template ON template_builds (template);

    -- A hand-over replaces the spare's row in workspaces, which removes this one in the same transaction.
    CREATE TABLE template_copies (
      workspace_id TEXT PRIMARY KEY REFERENCES workspaces ON DELETE CASCADE,
      build_id INTEGER NOT NULL
    ) STRICT;
    `,
  },
];
