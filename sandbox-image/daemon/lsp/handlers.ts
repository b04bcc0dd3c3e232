import type { lspOperations } from '../../protocol/lsp.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers } from '../handlers.ts';

export function lspHandlers(_context: DaemonContext): Handlers<typeof lspOperations> {
  return {};
}
