import type { browserOperations } from '../../protocol/browser.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers } from '../handlers.ts';
import type { ProcessTable } from '../processes/table.ts';

export function browserHandlers(_context: DaemonContext, _processes: ProcessTable): Handlers<typeof browserOperations> {
  return {};
}
