import type { Command } from 'commander';

export function terminalsCommands(program: Command): void {
  program
    .command('shell')
    .description('open a shell in a workspace')
    .argument('[workspace]', 'its name', 'default')
    .option('--join <id>', "share a running terminal, such as an agent's; Ctrl+] leaves it running")
    .action(async (workspace, options) => (await import('./shell.ts')).shell(workspace, options));
}
