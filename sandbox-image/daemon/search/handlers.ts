import type { searchOperations } from '../../protocol/search.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers } from '../handlers.ts';

export function searchHandlers(_context: DaemonContext): Handlers<typeof searchOperations> {
  return {};
}
