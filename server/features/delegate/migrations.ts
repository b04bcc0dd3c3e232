import type { Migration } from '../../kernel/store/migrations.ts';

export const delegateMigrations: Migration[] = [
  {
    version: 4,
    sql: `
    `,
  },
];
