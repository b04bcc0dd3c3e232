import type { portOperations, portStreams } from '../../protocol/ports.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers, StreamHandlers } from '../handlers.ts';
import type { ProcessTable } from '../processes/table.ts';

export function portHandlers(
  _context: DaemonContext,
  _processes: ProcessTable,
): { calls: Handlers<typeof portOperations>; streams: StreamHandlers<typeof portStreams> } {
  return { calls: {}, streams: {} };
}
