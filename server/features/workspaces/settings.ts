import { z } from 'zod';
import type { Settings } from '../../kernel/settings/settings.ts';
import { configuredMember, idleMinutes, lifetime } from '../../kernel/settings/workspaces.ts';
import { amount, type SettingsOf, wholeNumber } from '../../lib/settings/values.ts';

export const workspacesVariables = {
  BERTH_IDLE_MINUTES: idleMinutes
    .default(30)
    .describe('A workspace stops after this long with no call, process or preview; 0 never does.'),
  BERTH_TTL_MINUTES: lifetime.default(24 * 60).describe('The lifetime of a disposable workspace, unless one is named.'),
  BERTH_MAX_TTL_MINUTES: lifetime.default(30 * 24 * 60).describe("How far ahead a workspace's expiry can be."),
  BERTH_QUOTA_WORKSPACES: wholeNumber(0).default(10).describe('Disposable workspaces that one member can have.'),
  BERTH_QUOTA_DISK_MB: wholeNumber(0)
    .default(102_400)
    .describe('A member whose workspaces hold this much, recoverable ones included, can create no more.'),
  BERTH_WORKSPACE_POLL_SECONDS: amount(0.05, 3600)
    .default(30)
    .describe('How often workspaces are checked for idleness and disk use.'),
};

const quota = z.strictObject({
  workspaces: wholeNumber(0).optional().describe('In place of `BERTH_QUOTA_WORKSPACES`.'),
  disk_mb: wholeNumber(0).optional().describe('In place of `BERTH_QUOTA_DISK_MB`.'),
});

export const workspacesSections = {
  quotas: z.record(configuredMember, quota).default({}).describe('Quotas for single members, by name.'),
};

export type WorkspacesSettings = Settings & SettingsOf<typeof workspacesVariables & typeof workspacesSections>;
