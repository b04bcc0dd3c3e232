import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants, type Stats, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { BerthError } from '../../protocol/errors.ts';
import type { transferOperations, transferStreams } from '../../protocol/transfer.ts';
import type { DaemonContext } from '../context.ts';
import { requireRegular } from '../files/regular-file.ts';
import type { Handlers, StreamHandlers } from '../handlers.ts';
import { receiveUpload } from './upload.ts';

const CHUNK_BYTES = 256 * 1024;
/** tar's exit code for a file that changed while it was read, after which the archive is still whole. */
const FILES_CHANGED = 1;

const versionOf = ({ ino, size, mtimeMs }: Stats): string => `${ino}-${size}-${mtimeMs}`;

export function transferHandlers(context: DaemonContext): {
  calls: Handlers<typeof transferOperations>;
  streams: StreamHandlers<typeof transferStreams>;
} {
  const { paths, environment } = context;
  const calls: Handlers<typeof transferOperations> = {
    'transfer.describe': ({ path: typed }) => {
      const real = paths.resolve(typed);
      const path = paths.display(real);
      const stats = statSync(real, { throwIfNoEntry: false });
      if (!stats || stats.isDirectory()) return { path, kind: stats ? 'folder' : 'absent', size: 0, version: '' };
      requireRegular(stats, path);
      return { path, kind: 'file', size: stats.size, version: versionOf(stats) };
    },
  };

  const streams: StreamHandlers<typeof transferStreams> = {
    'transfer.download': async ({ path, version, start, length }) => {
      const file = await open(paths.resolve(path), constants.O_RDONLY | constants.O_NONBLOCK);
      const stats = await file.stat();
      // A log that has only grown still holds the bytes that were asked for.
      const hasGrown = version.startsWith(`${stats.ino}-`) && stats.size > Number(version.split('-')[1]);
      if (!stats.isFile() || (versionOf(stats) !== version && !hasGrown)) {
        await file.close();
        throw new BerthError('E_CONFLICT', `${path} changed just now. Try again.`);
      }
      const bytes = file.createReadStream({ start, end: start + length - 1, highWaterMark: CHUNK_BYTES });
      return { output: {}, serve: (stream) => pipeline(bytes, stream) };
    },
    'transfer.archive': async ({ path }) => {
      const folder = paths.resolve(path);
      const args = ['-czf', '-', '-C', dirname(folder), '--', basename(folder) || '.'];
      const tar = spawn('tar', args, { env: await environment.variables(), stdio: ['ignore', 'pipe', 'ignore'] });
      await once(tar, 'spawn').catch(() => {
        throw new BerthError(
          'E_UNSUPPORTED',
          'This workspace has no tar, so a folder cannot be packed. Share its files.',
        );
      });
      const closed = once(tar, 'close');
      return {
        output: {},
        async serve(stream): Promise<void> {
          await pipeline(tar.stdout, stream, { end: false }).catch(() => tar.kill());
          const [exitCode] = await closed;
          // An archive that lacks files must not pass for a whole one.
          if (exitCode !== 0 && exitCode !== FILES_CHANGED) throw new Error('tar could not read everything.');
          stream.end();
        },
      };
    },
    'transfer.upload': async ({ path, endMark }) => {
      const target = paths.resolve(path);
      const stats = statSync(target, { throwIfNoEntry: false });
      if (stats) requireRegular(stats, paths.display(target));
      return { output: {}, serve: (stream) => receiveUpload(context, target, Buffer.from(endMark), stream) };
    },
  };
  return { calls, streams };
}
