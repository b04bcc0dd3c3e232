import { proxyVariables } from '../../lib/network/settings.ts';
import type { SettingsOf } from '../../lib/settings/values.ts';
import { serverVariables } from './server.ts';
import { type WorkspaceSections, workspaceVariables } from './workspaces.ts';

export const kernelVariables = { ...serverVariables, ...workspaceVariables, ...proxyVariables };

/**
 * The settings that every part may read, by the names that the operator types: variables in upper case, sections in
 * lower case. A feature adds its own in its `settings.ts`.
 */
export interface Settings extends SettingsOf<typeof kernelVariables>, WorkspaceSections {
  /** Where `.env` and the configuration file are or would be. No workspace may hold either. */
  sourceFiles: { env: string; config: string };
}
