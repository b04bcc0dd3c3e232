import { join } from 'node:path';

/** How the command line reaches the server. Only the data folder's owner can open it, and no sandbox sees it. */
export function controlSocketPath(dataDir: string): string {
  return join(dataDir, 'control.sock');
}
