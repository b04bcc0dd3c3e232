import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { parseArgs } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { SANDBOX } from '../protocol/layout.ts';
import { releaseMemoryAtRest } from '../protocol/memory/resting.ts';
import { browserHandlers } from './browser/handlers.ts';
import type { DaemonContext } from './context.ts';
import { devcontainerHandlers } from './devcontainer/handlers.ts';
import { documentHandlers } from './documents/handlers.ts';
import { egressHandlers } from './egress/handlers.ts';
import { CommandEnvironment } from './environment.ts';
import { fileHandlers } from './files/handlers.ts';
import { FileWriter } from './files/writing/writer.ts';
import { gitHandlers } from './git/handlers.ts';
import { historyHandlers } from './history/handlers.ts';
import { jobHandlers } from './jobs/handlers.ts';
import { createLinkServer } from './link-server.ts';
import { lspHandlers } from './lsp/handlers.ts';
import { WorkspacePaths } from './paths.ts';
import { portHandlers } from './ports/handlers.ts';
import { processHandlers } from './processes/handlers.ts';
import { ProcessTable } from './processes/table.ts';
import { pythonHandlers } from './python/handlers.ts';
import { remoteHandlers } from './remote/handlers.ts';
import { searchHandlers } from './search/handlers.ts';
import { secretHandlers } from './secrets/handlers.ts';
import { Supervisor } from './services/supervisor.ts';
import { sessionHandlers } from './session.ts';
import { transferHandlers } from './transfer/handlers.ts';

/** Without `--socket`, the runtime hands over a socket that is already listening. */
const INHERITED_SOCKET = { fd: 3 };

// A young generation that cannot grow keeps the daemon small.
setFlagsFromString('--semi-space-growth-factor=1');

const { values: options } = parseArgs({
  options: { files: { type: 'string' }, state: { type: 'string' }, socket: { type: 'string' } },
});

const paths = new WorkspacePaths(options.files ?? SANDBOX.files);
const stateDir = options.state ?? SANDBOX.state;
const context: DaemonContext = {
  paths,
  writer: new FileWriter(paths, stateDir),
  environment: new CommandEnvironment({ ...process.env } as Record<string, string>),
  stateDir,
  bundleDir: dirname(process.argv[1] as string),
};
const table = new ProcessTable(context);
const processes = processHandlers(context, table);
const supervisor = new Supervisor(table);
const ports = portHandlers(context, table, supervisor);
const history = historyHandlers(context, table);
const egress = egressHandlers(context);
const remote = remoteHandlers(context, table);
const transfer = transferHandlers(context);

const server = createLinkServer(
  {
    ...sessionHandlers(context, table),
    ...fileHandlers(context),
    ...searchHandlers(context),
    ...processes.calls,
    ...supervisor.calls,
    ...ports.calls,
    ...browserHandlers(context, table),
    ...history.calls,
    ...transfer.calls,
    ...documentHandlers(context),
    ...lspHandlers(context),
    ...pythonHandlers(context, table),
    ...gitHandlers(context),
    ...jobHandlers(context),
    ...devcontainerHandlers(context),
    ...secretHandlers(table),
    ...egress.calls,
    ...remote.calls,
  },
  {
    ...processes.streams,
    ...ports.streams,
    ...history.streams,
    ...transfer.streams,
    ...remote.streams,
    ...egress.streams,
  },
  context.paths,
);

// Every process of the workspace ends with the daemon, so one stray fault must not end it.
process.on('uncaughtException', (error) => console.error(error));
// On a full disk the report of a fault would be a fault itself, and so on for ever.
process.stderr.on('error', () => {});
server.on('error', (error) => {
  console.error(error);
  process.exit(1);
});

if (options.socket) rmSync(options.socket, { force: true });
server.listen(options.socket ?? INHERITED_SOCKET);
releaseMemoryAtRest();
