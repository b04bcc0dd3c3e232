import { type Command, Option } from 'commander';
import type { CommandContext } from '../../kernel/cli/context.ts';
import { count } from '../../lib/cli/count.ts';

export function logsCommands(program: Command, context: CommandContext): void {
  program
    .command('logs')
    .description("print the server's log")
    .option('-n, --lines <count>', 'how many entries', count, 100)
    .option('-f, --follow', 'go on printing new entries')
    .addOption(new Option('--level <least>', 'hide lower levels').choices(['debug', 'info', 'warn', 'error']))
    .option('--json', 'print one JSON object a line')
    .action(async (options) => (await import('./logs.ts')).logs(options, context));
}
