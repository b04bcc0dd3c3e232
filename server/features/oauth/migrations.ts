import type { Migration } from '../../kernel/store/migrations.ts';

export const oauthMigrations: Migration[] = [
  {
    version: 3,
    sql: `
    `,
  },
];
