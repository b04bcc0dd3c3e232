import type { Migration } from '../../kernel/store/migrations.ts';

export const membersMigrations: Migration[] = [
  {
    version: 3,
    sql: `
    `,
  },
];
