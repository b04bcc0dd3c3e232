import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Settings } from '../../kernel/settings/settings.ts';
import { claimDataFolder, DataFolderInUse } from '../../kernel/store/data-folder.ts';
import { DATABASE_FILE } from '../../kernel/store/database.ts';
import type { Runtime } from '../../kernel/workspaces/runtime.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { contains } from '../../lib/paths.ts';

/** What backup, restore and uninstall share. They work on the folder itself, and never migrate its database. */

export function requireInstallation({ BERTH_DATA_DIR }: Settings): void {
  if (existsSync(join(BERTH_DATA_DIR, DATABASE_FILE))) return;
  throw new OperatorError(
    `${BERTH_DATA_DIR} holds no Berth data that this user can read. Check BERTH_DATA_DIR. Under Compose, run this in the server's container.`,
  );
}

/** Holds the folder for a command that moves or deletes all that is in it. */
export function claimStopped({ BERTH_DATA_DIR, sourceFiles }: Settings, command: string): { release(): void } {
  const folder = existsSync(BERTH_DATA_DIR) ? realpathSync(BERTH_DATA_DIR) : BERTH_DATA_DIR;
  if ([homedir(), sourceFiles.env].some((path) => contains(folder, path) || contains(BERTH_DATA_DIR, path))) {
    throw new OperatorError(
      `The data folder ${BERTH_DATA_DIR} also holds your home or working folder, so Berth does not treat all in it as its own. Set BERTH_DATA_DIR to a folder for Berth alone.`,
    );
  }
  try {
    return claimDataFolder(BERTH_DATA_DIR);
  } catch (error) {
    if (!(error instanceof DataFolderInUse)) throw error;
    throw new OperatorError(
      `Berth is running. Stop it first. Under Compose: \`docker compose stop server\`, then \`docker compose run --rm server ${command}\`.`,
    );
  }
}

/** Stops the sandboxes that outlived the server, and returns their ids. */
export async function stopAll(runtime: Runtime): Promise<string[]> {
  const ids = await runtime.running();
  for (const id of ids) await runtime.stop(id);
  return ids;
}
