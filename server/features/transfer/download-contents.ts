import { posix } from 'node:path';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { extract } from 'tar-stream';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';

/** The paths in a download. They are read from the archive itself, so that the list matches what is sent. */
export async function* pathsInDownload(
  workspace: Workspace,
  typed: string,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const { path, kind } = await workspace.call('transfer.describe', { path: typed });
  yield path;
  if (kind !== 'folder') return;
  const { stream } = await workspace.open('transfer.archive', { path });
  try {
    // A failure reaches the loop through the last stream.
    for await (const entry of pipeline(stream, createGunzip(), extract(), () => {})) {
      signal.throwIfAborted();
      // The archive has the folder itself at its top.
      yield posix.join(path, entry.header.name.replace(/^[^/]*/, '.'));
      entry.resume();
    }
  } catch {
    signal.throwIfAborted();
    throw new BerthError(
      'E_PERMISSION',
      `${path} could not be packed to its end, so it is not shared. A file in it may be unreadable: ls -lR shows modes.`,
    );
  } finally {
    stream.destroy();
  }
}
