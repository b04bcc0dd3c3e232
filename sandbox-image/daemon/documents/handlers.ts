import { execFile } from 'node:child_process';
import { join } from 'node:path';
import type { DocumentReading, documentOperations } from '../../protocol/documents.ts';
import { BerthError, type ErrorCode } from '../../protocol/errors.ts';
import type { DaemonContext } from '../context.ts';
import { withRegularFile } from '../files/regular-file.ts';
import type { Handlers } from '../handlers.ts';

const LARGEST_MB = 200;
const HEAP_MB = 1024;
const TIMEOUT_MS = 50_000;

export type ReaderReply = DocumentReading | { code: ErrorCode; message: string };

/** A child does the reading, so that its memory is given back and a hostile file ends nothing else. */
export function documentHandlers({ paths, bundleDir }: DaemonContext): Handlers<typeof documentOperations> {
  return {
    'documents.read': async ({ path: typed, pages = '' }, { signal }) => {
      const path = paths.resolve(typed);
      const name = paths.display(path);
      const size = await withRegularFile(path, name, async ({ stats }) => stats.size);
      if (size > LARGEST_MB * 2 ** 20) {
        throw new BerthError('E_TOO_LARGE', `${name} is larger than ${LARGEST_MB} MB. Use a command for it.`);
      }
      const args = [
        `--max-old-space-size=${HEAP_MB}`,
        join(bundleDir, 'read-document.js'),
        JSON.stringify([path, name, pages]),
      ];
      const reply = await new Promise<ReaderReply>((resolve, reject) => {
        execFile(process.execPath, args, { signal, timeout: TIMEOUT_MS, killSignal: 'SIGKILL' }, (error, stdout) => {
          // Libraries may print warnings first.
          if (!error) return resolve(JSON.parse(stdout.slice(stdout.lastIndexOf('\n') + 1)));
          const limits = `${TIMEOUT_MS / 1000} s and ${HEAP_MB} MB of memory`;
          reject(new BerthError('E_TOO_LARGE', `${name} could not be read within ${limits}. Use a command for it.`));
        });
      });
      if ('code' in reply) throw new BerthError(reply.code, reply.message);
      return { ...reply, path: name };
    },
  };
}
