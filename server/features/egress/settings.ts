import { z } from 'zod';
import type { Settings } from '../../kernel/settings/settings.ts';
import { hostList } from '../../lib/network/settings.ts';
import type { SettingsOf } from '../../lib/settings/values.ts';

export const egressVariables = {
  BERTH_NETWORK_ALLOW: hostList.describe('Public hosts that every workspace in `allowlist` mode may reach.'),
  BERTH_NETWORK_PRIVATE_HOSTS: hostList.describe(
    'Hosts that every workspace in `public` or `allowlist` mode may reach, though their addresses are private.',
  ),
  BERTH_CA_FILE: z
    .string()
    .optional()
    .describe("A PEM file of your company's certificate authorities, which workspaces and the broker then trust."),
};

export const egressWorkspaceSettings = {
  allow_hosts: hostList.describe('Public hosts to reach in `allowlist` mode, besides `BERTH_NETWORK_ALLOW`.'),
  private_hosts: hostList.describe('Private hosts to reach, besides `BERTH_NETWORK_PRIVATE_HOSTS`.'),
};

export type EgressSettings = Settings & SettingsOf<typeof egressVariables>;

declare module '../../kernel/settings/workspaces.ts' {
  interface SandboxSettings extends SettingsOf<typeof egressWorkspaceSettings> {}
}
