import { join } from 'node:path';
import type { Settings } from '../settings/settings.ts';

export const CONTROL_SOCKET_FILE = 'control.sock';

/** How the command line reaches the server. Only the server's user can open it, and no sandbox sees it. */
export function controlSocketPath(settings: Pick<Settings, 'BERTH_DATA_DIR' | 'BERTH_CONTROL_SOCKET'>): string {
  return settings.BERTH_CONTROL_SOCKET ?? join(settings.BERTH_DATA_DIR, CONTROL_SOCKET_FILE);
}
