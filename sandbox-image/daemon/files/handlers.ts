import type { fileOperations } from '../../protocol/files.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers } from '../handlers.ts';

export function fileHandlers(_context: DaemonContext): Handlers<typeof fileOperations> {
  return {};
}
