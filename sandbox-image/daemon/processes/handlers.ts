import type { processOperations, processStreams } from '../../protocol/processes.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers, StreamHandlers } from '../handlers.ts';
import type { ProcessTable } from './table.ts';

export function processHandlers(
  _context: DaemonContext,
  _processes: ProcessTable,
): { calls: Handlers<typeof processOperations>; streams: StreamHandlers<typeof processStreams> } {
  return { calls: {}, streams: {} };
}
