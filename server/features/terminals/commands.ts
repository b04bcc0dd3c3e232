import type { Command } from 'commander';
import type { ApiContext } from '../../kernel/cli/context.ts';
import type { TerminalEndpoint } from './shell.ts';

export function terminalsCommands(program: Command, context: ApiContext<TerminalEndpoint>): void {
  program
    .command('shell')
    .description('open a shell in a workspace')
    .argument('[workspace]', 'its name', 'default')
    .option('--join <id>', "share a running terminal, such as an agent's; Ctrl+] leaves it running")
    .action(async (workspace, options) => (await import('./shell.ts')).shell(context, workspace, options));
}
