import { existsSync, readdirSync, realpathSync, rmdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { claimDataFolder, DataFolderInUse } from '../../kernel/store/data-folder.ts';
import { DATABASE_FILE, type Database } from '../../kernel/store/database.ts';
import { KeyValueStore } from '../../kernel/store/key-value-store.ts';
import { workspacesFolder } from '../../kernel/workspaces/definition.ts';
import type { Runtime } from '../../kernel/workspaces/runtime.ts';
import { createLogger } from '../../lib/log/logger.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { contains } from '../../lib/paths.ts';
import { bundlesFolder } from '../../runtimes/bundle.ts';
import { createLocalRuntime } from '../../runtimes/local/index.ts';
import type { RuntimeSettings } from '../../runtimes/settings.ts';

/** What backup, restore and uninstall share. They work on the folder itself, and never migrate its database. */

export type Sandboxes = Pick<Runtime, 'runJob' | 'running' | 'stop'>;

export function requireInstallation({ BERTH_DATA_DIR }: RuntimeSettings): void {
  if (existsSync(join(BERTH_DATA_DIR, DATABASE_FILE))) return;
  throw new OperatorError(
    `${BERTH_DATA_DIR} holds no Berth data that this user can read. Check BERTH_DATA_DIR. Under Compose, run this in the server's container.`,
  );
}

/** It starts no workspace, so it installs no daemon and leaves a running server's alone. */
export async function openSandboxes(settings: RuntimeSettings): Promise<Sandboxes> {
  const bundle = { dir: bundlesFolder(settings.BERTH_DATA_DIR), version: '' };
  const log = createLogger('warn');
  if (settings.BERTH_RUNTIME === 'local') return createLocalRuntime({ settings, bundle, log });
  const { createDockerRuntime } = await import('../../runtimes/docker/index.ts');
  return createDockerRuntime({ settings, installationId: installationIdOf(settings), bundle, log });
}

/** A missing or damaged database is the usual reason for a restore. */
function installationIdOf({ BERTH_DATA_DIR }: RuntimeSettings): string {
  try {
    const file = join(BERTH_DATA_DIR, DATABASE_FILE);
    return withDatabase(file, (database) => new KeyValueStore(database).get('installation')) ?? 'unknown';
  } catch {
    return 'unknown';
  }
}

export function withDatabase<Result>(file: string, use: (database: Database) => Result): Result {
  const database = new Sqlite(file, { fileMustExist: true });
  try {
    return use(database);
  } finally {
    database.close();
  }
}

/** Holds the folder for a command that moves or deletes all that is in it. */
export function claimStopped({ BERTH_DATA_DIR, sourceFiles }: RuntimeSettings, command: string): { release(): void } {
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

/** Sandboxes outlive the server. Returns the ids of those that ran. */
export async function stopAll(sandboxes: Sandboxes, dataDir: string): Promise<string[]> {
  const ids = await sandboxes.running();
  for (const id of ids) await sandboxes.stop({ id, runtimeDir: join(workspacesFolder(dataDir), id, 'runtime') });
  return ids;
}

/** In a sandbox, since agents made what is in it: links that lead anywhere, and folders that nobody may enter. */
export async function removeFolder(sandboxes: Sandboxes, folder: string): Promise<void> {
  if (!existsSync(folder)) return;
  const command = ['sh', '-c', 'cd folder && { chmod -R u+rwX . ; find . -mindepth 1 -delete; }'];
  const { stderr } = await sandboxes.runJob({ folders: { folder }, writable: true, command });
  if (readdirSync(folder).length > 0) throw new OperatorError(`${folder} cannot be emptied: ${stderr.slice(0, 500)}`);
  rmdirSync(folder);
}
