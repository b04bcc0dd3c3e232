import { z } from 'zod';
import { MAX_SERVICES } from '../../../sandbox-image/protocol/services.ts';
import { plainText, type SettingsOf, wholeNumber } from '../../lib/settings/values.ts';

export const serviceName = z
  .string()
  .regex(/^[A-Za-z][\w.-]{0,59}$/, { error: 'expected a name of letters, digits and dashes, such as db' });

const service = z.strictObject({
  command: z.string().trim().min(1).describe('Runs whenever the workspace does, and is started again if it ends.'),
  cwd: z.string().optional().describe('Its working folder.'),
  env: z
    .record(z.string().regex(/^[A-Za-z_]\w*$/), plainText)
    .optional()
    .describe('Further environment variables.'),
  wait_for: z.string().max(1000).optional().describe('It is ready once it has printed this text or expression.'),
  wait_for_port: wholeNumber(1, 65_535).optional().describe('It is ready once it listens on this port.'),
});

export const processesWorkspaceSettings = {
  services: z
    .record(
      serviceName,
      z.preprocess((value) => (typeof value === 'string' ? { command: value } : value), service),
    )
    .refine((all) => Object.keys(all).length <= MAX_SERVICES, { error: `expected at most ${MAX_SERVICES} services` })
    .optional()
    .describe('Processes to keep running, by name, in the order in which they start. A command alone will do.'),
};

declare module '../../kernel/settings/workspaces.ts' {
  interface SandboxSettings extends SettingsOf<typeof processesWorkspaceSettings> {}
}
