import { PROTOCOL_VERSION } from '../protocol/link.ts';
import type { sessionOperations } from '../protocol/session.ts';
import type { DaemonContext } from './context.ts';
import type { Handlers } from './handlers.ts';
import type { ProcessTable } from './processes/table.ts';
import { Toolchains } from './toolchains.ts';

export function sessionHandlers(
  { paths, environment }: DaemonContext,
  processes: ProcessTable,
): Handlers<typeof sessionOperations> {
  const toolchains = new Toolchains();
  return {
    'session.configure': ({ env, fullAccess }) => {
      environment.configure(env);
      paths.fullAccess = fullAccess;
      // The login shell then runs beside the first command's checkpoint, not after it.
      setImmediate(() => environment.variables());
      return {
        protocolVersion: PROTOCOL_VERSION,
        runningProcesses: processes.runningCount(),
        keptProcesses: processes.keptCount(),
      };
    },
    'session.toolchains': async () => ({ toolchains: await toolchains.list(await environment.variables()) }),
  };
}
