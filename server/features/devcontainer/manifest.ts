import type { FeatureManifest } from '../../kernel/feature.ts';

export const devcontainerManifest = {
  migrations: [
    {
      version: 14,
      sql: `
      -- A row for each workspace that follows its devcontainer.json. on_start has the commands that policy has let through.
      CREATE TABLE devcontainers (workspace_id TEXT PRIMARY KEY, on_start TEXT NOT NULL DEFAULT '[]') STRICT;
      `,
    },
  ],
  load: async () => (await import('./feature.ts')).devcontainerFeature,
} satisfies FeatureManifest;
