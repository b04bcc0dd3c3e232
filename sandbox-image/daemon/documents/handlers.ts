import type { documentOperations } from '../../protocol/documents.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers } from '../handlers.ts';

export function documentHandlers(_context: DaemonContext): Handlers<typeof documentOperations> {
  return {};
}
