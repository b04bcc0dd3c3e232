import type { pythonOperations } from '../../protocol/python.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers } from '../handlers.ts';
import type { ProcessTable } from '../processes/table.ts';
import { Sessions } from './sessions.ts';

export function pythonHandlers(context: DaemonContext, table: ProcessTable): Handlers<typeof pythonOperations> {
  const sessions = new Sessions(context, table);
  const cancellations = new Map<string, AbortController>();
  return {
    'python.run': async (request, { signal }) => {
      const cancellation = new AbortController();
      cancellations.set(request.cancelKey, cancellation);
      try {
        return await sessions.run(request, { cancelled: cancellation.signal, dropped: signal });
      } finally {
        cancellations.delete(request.cancelKey);
      }
    },
    'python.cancel': ({ cancelKey }) => {
      cancellations.get(cancelKey)?.abort();
      return {};
    },
  };
}
