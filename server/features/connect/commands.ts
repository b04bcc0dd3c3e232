import { Argument, type Command, InvalidArgumentError } from 'commander';
import type { ApiContext } from '../../kernel/cli/context.ts';
import { JSON_OPTION } from '../../lib/cli/output.ts';
import { CLIENT_NAMES } from './clients.ts';
import type { ConnectEndpoint } from './connect.ts';

function clientName(text: string): string {
  const name = CLIENT_NAMES.find((known) => known === text.trim().toLowerCase());
  if (!name) throw new InvalidArgumentError(`Expected one of ${CLIENT_NAMES.join(', ')}.`);
  return name;
}

export function connectCommands(program: Command, context: ApiContext<ConnectEndpoint>): void {
  program
    .command('connect')
    .description('print what to paste into a client, with a new token if it takes one')
    .addArgument(new Argument('<client>', CLIENT_NAMES.join(', ')).argParser(clientName))
    .option('--workspace <name>', "this workspace's URL, and a token for it alone")
    .option('--no-token', 'make no token')
    .option('--instructions', "print text for the agent's instructions instead")
    .option(...JSON_OPTION)
    .action(async (client, options) => (await import('./connect.ts')).connect(context.api, client, options));
}
