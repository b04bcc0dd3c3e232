import type { transferOperations, transferStreams } from '../../protocol/transfer.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers, StreamHandlers } from '../handlers.ts';

export function transferHandlers(_context: DaemonContext): {
  calls: Handlers<typeof transferOperations>;
  streams: StreamHandlers<typeof transferStreams>;
} {
  return { calls: {}, streams: {} };
}
