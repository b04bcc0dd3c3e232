import type { historyOperations, historyStreams } from '../../protocol/history.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers, StreamHandlers } from '../handlers.ts';

export function historyHandlers(_context: DaemonContext): {
  calls: Handlers<typeof historyOperations>;
  streams: StreamHandlers<typeof historyStreams>;
} {
  return { calls: {}, streams: {} };
}
