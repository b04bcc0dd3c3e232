import { appendFileSync, existsSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const LOGS_FOLDER = 'logs';
const LARGEST_BYTES = 5 * 2 ** 20;

export function logFiles(dataDir: string): { current: string; previous: string } {
  const current = join(dataDir, LOGS_FOLDER, 'server.log');
  return { current, previous: `${current}.1` };
}

/** Writes synchronously, so that the line which explains a crash is not lost. */
export function appendToLog(dataDir: string, line: string): void {
  const { current, previous } = logFiles(dataDir);
  try {
    if (!existsSync(current)) mkdirSync(dirname(current), { recursive: true, mode: 0o700 });
    else if (statSync(current).size >= LARGEST_BYTES) renameSync(current, previous);
    appendFileSync(current, line, { mode: 0o600 });
  } catch {
    // A failed write is ignored: a full disk must not stop the server, and standard error has the line too.
  }
}
