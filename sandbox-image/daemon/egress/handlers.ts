import type { egressOperations, egressStreams } from '../../protocol/egress.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers, StreamHandlers } from '../handlers.ts';

export function egressHandlers(_context: DaemonContext): {
  calls: Handlers<typeof egressOperations>;
  streams: StreamHandlers<typeof egressStreams>;
} {
  return { calls: {}, streams: {} };
}
