import { z } from 'zod';
import type { Settings } from '../../kernel/settings/settings.ts';
import type { SettingsOf } from '../../lib/settings/values.ts';

export const auditPostgresVariables = {
  BERTH_AUDIT_DATABASE_URL: z
    .string()
    .refine((text) => /^postgres(ql)?:\/\/[^#]+$/.test(text) && URL.canParse(text), {
      error: 'expected postgres://user:password@host:5432/database, with any # / ? in the password as %23 %2F %3F',
    })
    .optional()
    .describe('A PostgreSQL database that gets a copy of the audit log.'),
};

export type AuditPostgresSettings = Settings & SettingsOf<typeof auditPostgresVariables>;
