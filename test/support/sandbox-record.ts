import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseIfLive, RECORD_FILE } from '../../server/runtimes/local/record.ts';

/** The record of a local sandbox that runs at this very moment. */
export function liveRecord(runtimeDir: string) {
  try {
    return parseIfLive(readFileSync(join(runtimeDir, RECORD_FILE), 'utf8'));
  } catch {
    return undefined;
  }
}
