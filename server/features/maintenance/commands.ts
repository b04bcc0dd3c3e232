import { Argument, type Command, InvalidArgumentError, Option } from 'commander';
import { count } from '../../lib/cli/count.ts';
import { JSON_OPTION } from '../../lib/cli/output.ts';
import { CLIENT_NAMES } from '../connect/clients.ts';
import { WAYS } from '../init/ways.ts';

function clientName(text: string): string {
  const name = CLIENT_NAMES.find((known) => known === text.trim().toLowerCase());
  if (!name) throw new InvalidArgumentError(`Expected one of ${CLIENT_NAMES.join(', ')}.`);
  return name;
}

export function operatorCommands(program: Command): void {
  program
    .command('init')
    .description('ask a few questions and write .env')
    .option('--reach <way>', `how clients reach Berth: ${Object.keys(WAYS).join(', ')}`)
    .option('--url <address>', 'the public address')
    .option('--tunnel-token <token>', "a named tunnel's token")
    .option('--folder <path>', 'an existing folder to serve as the default workspace')
    .option('--port <number>', 'the port on this machine')
    .option('-y, --yes', 'ask nothing: keep the present value, or the default, of what no option gives')
    .option(...JSON_OPTION)
    .action(async (options) => (await import('../init/init.ts')).init(options));
  program
    .command('doctor')
    .description('check the installation; exits with 1 if a check fails')
    .option(...JSON_OPTION)
    .action(async (options) => (await import('../doctor/doctor.ts')).doctor(options));
  program
    .command('connect')
    .description('print what to paste into a client, with a new token if it takes one')
    .addArgument(new Argument('<client>', CLIENT_NAMES.join(', ')).argParser(clientName))
    .option('--workspace <name>', "this workspace's URL, and a token for it alone")
    .option('--no-token', 'make no token')
    .option('--instructions', "print text for the agent's instructions instead")
    .option(...JSON_OPTION)
    .action(async (client, options) => (await import('../connect/connect.ts')).connect(client, options));
  program
    .command('logs')
    .description("print the server's log")
    .option('-n, --lines <count>', 'how many entries', count, 100)
    .option('-f, --follow', 'go on printing new entries')
    .addOption(new Option('--level <least>', 'hide lower levels').choices(['debug', 'info', 'warn', 'error']))
    .option('--json', 'print one JSON object a line')
    .action(async (options) => (await import('../logs/logs.ts')).logs(options));
  program
    .command('backup')
    .description('copy the state, the settings and every workspace to a new folder; the server may be running')
    .argument('[folder]', 'the folder to make (default: backups/<time>)')
    .option(...JSON_OPTION)
    .action(async (folder, options) => (await import('./backup/backup.ts')).backup(folder, options));
  program
    .command('restore')
    .description('fill the data folder from a backup; the server must be stopped')
    .argument('<folder>', 'the backup')
    .option('--check', 'only verify the backup; the server may be running')
    .option('--force', 'move aside what the data folder holds now')
    .option(...JSON_OPTION)
    .action(async (folder, options) => (await import('./backup/restore.ts')).restore(folder, options));
  program
    .command('uninstall')
    .description('end every workspace and remove the daemon; files stay unless --purge is given')
    .option('--purge', 'also delete all in the data folder, workspaces included')
    .option('-y, --yes', 'do not ask before purging')
    .option(...JSON_OPTION)
    .action(async (options) => (await import('./uninstall.ts')).uninstall(options));
}
