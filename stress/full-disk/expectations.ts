import assert from 'node:assert/strict';
import type { Client, Reply } from '../support/client.ts';

/** Logged errors that name the disk, and lines that it cut short, with or without the next one after them. */
export const DISK_ERRORS = /ENOSPC|SQLITE_FULL|SQLITE_IOERR|disk is full|[^}]$|.\{"level":/;

export const FILLER = 'filler';

/** Fills the disk as an agent would: with a command. */
export async function fill(client: Client): Promise<void> {
  const { stderr } = await client.call('run_terminal_command', { command: `head -c 100M /dev/zero >> ${FILLER}` });
  assert.match(stderr, /No space left/);
}

export function assertNoSpace({ code, data }: Reply): void {
  assert.equal(code, 'E_NO_SPACE', `${code}: ${JSON.stringify(data)}`);
  assert.match(data.message, /disk|room|space/);
}
