import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { findAccess, savedLogin } from '../../../client/saved-login.ts';
import { DATABASE_FILE } from '../../kernel/store/database-file.ts';
import { loadSettings } from '../settings/load.ts';
import { addCommands, contextFor, createProgram } from './commands.ts';
import { Control } from './control.ts';
import { remoteServer, type Server } from './remote-server.ts';

/** `BERTH_URL` always wins. A saved login counts only on a machine that has no Berth of its own. */
function chooseServer(control: Control): Server {
  const isNamed = [process.env.BERTH_URL, process.env.BERTH_API_TOKEN].some((value) => value?.trim());
  const isElsewhere = isNamed || (savedLogin() && !existsSync(join(loadSettings().BERTH_DATA_DIR, DATABASE_FILE)));
  const access = isElsewhere && findAccess();
  if (access) return remoteServer(access);
  return {
    isRemote: false,
    connection: control,
    settings: loadSettings,
    runtime: async () => (await import('../select-runtime.ts')).runtimeForCommand(loadSettings()),
  };
}

/** Runs the command in `process.argv`, then closes the data folder if the command opened it. */
export async function runProgram(): Promise<void> {
  const control = new Control(loadSettings);
  const program = createProgram();
  program
    .command('serve')
    .description('run the server')
    .action(async () => (await import('./serve.ts')).serve());
  program
    .command('stdio')
    .description('serve MCP on standard input and output, for a client on this machine')
    .action(async () => (await import('./stdio.ts')).stdio(control.transport));
  program
    .command('keeper', { hidden: true })
    .description("hold the engine's socket for the server, as a service of compose.yaml")
    .action(async () => (await import('../../runtimes/docker/keeper/keeper.ts')).runKeeper(loadSettings));
  addCommands(
    program,
    contextFor(() => chooseServer(control)),
  );
  try {
    await program.parseAsync();
  } finally {
    await control.close();
  }
}
