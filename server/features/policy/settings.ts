import { z } from 'zod';
import type { Settings } from '../../kernel/settings/settings.ts';
import { choice, type SettingsOf } from '../../lib/settings/values.ts';
import { PRESETS, policyDocument } from './document.ts';

const minutes = { error: 'expected a number of minutes, up to a week' };

export const policyVariables = {
  BERTH_POLICY: choice(PRESETS)
    .optional()
    .describe('The preset, in place of `policy.preset`. Unset: `autonomous` in a sandbox, else `careful`.'),
  BERTH_APPROVAL_MINUTES: z.coerce
    .number(minutes)
    .positive(minutes)
    .max(7 * 24 * 60, minutes)
    .default(60)
    .describe('How long a call waits for approval before it is refused.'),
};

export const policySections = {
  policy: policyDocument.optional().describe('What agents may do, and their standing orders.'),
};

export const policyWorkspaceSettings = {
  policy: policyDocument.optional().describe("Applies on top of the server's `policy`, in the same form."),
};

export type PolicySettings = Settings & SettingsOf<typeof policyVariables & typeof policySections>;

declare module '../../kernel/settings/workspaces.ts' {
  interface SandboxSettings extends SettingsOf<typeof policyWorkspaceSettings> {}
}
