import { accessSync, constants, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { errnoOf } from '../../../sandbox-image/protocol/errors.ts';
import { OperatorError } from '../../lib/operator-error.ts';

const LOCK_WAIT_MS = 1000;

export class DataFolderInUse extends OperatorError {}

/** Makes the data folder and takes it for this process. The system frees the lock however the process ends. */
export function claimDataFolder(dataDir: string): { release(): void } {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    accessSync(dataDir, constants.W_OK);
    const lock = new Sqlite(join(dataDir, 'lock'), { timeout: LOCK_WAIT_MS });
    lock.pragma('journal_mode = MEMORY');
    lock.exec('BEGIN EXCLUSIVE');
    return { release: () => void lock.close() };
  } catch (error) {
    if (errnoOf(error) === 'SQLITE_BUSY') {
      throw new DataFolderInUse(`Another Berth is using ${dataDir}. Stop it, or set BERTH_DATA_DIR to another folder.`);
    }
    throw new OperatorError(
      `The data folder ${dataDir} cannot be written (${errnoOf(error)}). Mend its permissions, or set BERTH_DATA_DIR.`,
    );
  }
}
